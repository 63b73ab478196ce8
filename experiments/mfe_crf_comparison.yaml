title: MFE-CRF's Table 5, the comparison
order: 21
seeds: 5
source: Xiang, He and Zheng 2018, Table 5
rows:
  - {label: HIS_RD, published: {test_f1: {L-14: 74.55, R-14: 79.62}}}
  - label: DLIREC
    model: dlirec
    seeds: 3
    note: &reimplemented Our re-implementation.
    published: {test_f1: {L-14: 73.78, R-14: 84.01}}
  - {label: EliXa, published: {test_f1: {R-15: 70.05}}}
  - {label: NLANGP, published: {test_f1: {R-15: 67.12, R-16: 72.34}}}
  - label: LSTM
    model: lstm
    seeds: 3
    note: *reimplemented
    published: {test_f1: {L-14: 62.72, R-14: 75.78}}
  - label: Bi-LSTM
    model: bi-lstm
    seeds: 3
    note: *reimplemented
    published: {test_f1: {L-14: 61.98, R-14: 78.63}}
  - label: Deep LSTM
    model: deep-lstm
    seeds: 3
    note: *reimplemented
    published: {test_f1: {L-14: 64.27, R-14: 77.67}}
  - {label: MTCA, published: {test_f1: {L-14: 69.14, R-15: 71.31, R-16: 73.26}}}
  - label: CRF3+Stem
    model: mfe-crf
    variant: crf3+stem
    published: {test_f1: {L-14: 75.74, R-14: 83.71, R-15: 68.74, R-16: 72.73}}
  - label: CRF3+WP
    model: mfe-crf
    variant: crf3+wp
    published: {test_f1: {L-14: 75.55, R-14: 83.05, R-15: 69.42, R-16: 73.49}}
  - label: CRF3+ALL
    model: mfe-crf
    variant: crf3+all
    published: &best {test_f1: {L-14: 76.53, R-14: 84.33, R-15: 70.31, R-16: 73.81}}
  - label: Tuned
    model: mfe-crf
    variant: tuned
    published: *best
    source: the paper's CRF3+ALL
claims:
  - claim: MFE-CRF beats the best systems of SemEval.
    row: CRF3+ALL
    beats: [HIS_RD, DLIREC, EliXa, NLANGP]
  - claim: MFE-CRF beats plain LSTM taggers.
    row: CRF3+ALL
    beats: [LSTM, Bi-LSTM, Deep LSTM]
    datasets: [L-14, R-14]
  - {claim: MFE-CRF beats MTCA., row: CRF3+ALL, beats: [MTCA], datasets: [L-14, R-16]}
