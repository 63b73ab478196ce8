# The best settings of the study mfe_crf_tuned. A dataset without an entry uses the first entry.
R-14:
  c1: 0.01711174939054043
  c2: 3.047253411485888
  term_threshold: 0.4
  k: 100
  k_levels: 3
  cluster_window: 1
L-14:
  c1: 0.06728566366824135
  c2: 2.6969133670384813
  term_threshold: 0.4
  k: 100
  k_levels: 3
  cluster_window: 1
R-15:
  c1: 0.012662587729143714
  c2: 3.6999544144692273
  term_threshold: 0.4
  k: 100
  k_levels: 3
  cluster_window: 1
R-16:
  c1: 0.415633620451613
  c2: 2.114204664561511
  term_threshold: 0.4
  k: 100
  k_levels: 3
  cluster_window: 1
