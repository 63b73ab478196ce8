title: Ablation of the recurrent taggers
description: >-
  Our recurrent taggers score well above their published results on laptops. Each row removes one
  more component, and has one seed.
order: 36
datasets: [L-14]
seeds: 1
rows:
  - {label: LSTM, model: lstm}
  - {label: "LSTM, less domain vectors", model: lstm, set: {domain_vectors: false}}
  - label: LSTM, less those and the window
    model: lstm
    set: {domain_vectors: false, window: 0}
    published: {test_f1: {L-14: 62.72}}
    source: Xiang, He and Zheng 2018, Table 5
  - {label: Bi-LSTM, model: bi-lstm}
  - {label: "Bi-LSTM, less domain vectors", model: bi-lstm, set: {domain_vectors: false}}
  - label: Bi-LSTM, less those and weight averaging
    model: bi-lstm
    set: {domain_vectors: false, training.weight_averaging: 0}
    published: {test_f1: {L-14: 73.69}}
    source: Chen and Qian 2020
views:
  - {kind: scores-by-dataset, metrics: [dev_f1, test_f1]}
