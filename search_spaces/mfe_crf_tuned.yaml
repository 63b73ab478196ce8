description: The study for MFE-CRF's `tuned` variant, with finer and neighbouring-word clusters.
model: mfe-crf
fixed: {k_levels: 3, cluster_window: 1}
parameters:
  k: {type: categorical, choices: [50, 100, 200]}
  c1: {type: float, low: 0.01, high: 0.5, log: true}
  c2: {type: float, low: 0.1, high: 5.0, log: true}
  term_threshold: {type: categorical, choices: [null, 0.4, 0.3, 0.2]}
validation: {folds: 5}
sampler: {name: tpe, options: {n_startup_trials: 6}}
pruner: {name: median, options: {n_startup_trials: 3}}
trials: 14
