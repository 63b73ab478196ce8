title: Baselines and their best published scores
description: >-
  Each baseline is our re-implementation. The published scores were obtained with other embeddings,
  and often with other splits and scorers.
order: 35
rows:
  - {label: SVM, model: svm}
  - {label: Naive Bayes, model: naive-bayes}
  - {label: Random forest, model: random-forest}
  - {label: CRF, model: crf}
  - label: DLIREC
    model: dlirec
    published: {test_f1: {L-14: 73.78, R-14: 84.01}}
    source: &mfe Xiang, He and Zheng 2018, Table 5
  - label: PSO
    model: pso
    published: {test_f1: {L-14: 74.9, R-14: 84.5}}
    source: &derived derived from Shi, Li, Bai and Ito 2022, section 5.5
  - {label: RNN, model: rnn, published: {test_f1: {L-14: 78.2}}, source: *derived}
  - {label: LSTM, model: lstm, published: {test_f1: {L-14: 62.72, R-14: 75.78}}, source: *mfe}
  - label: Bi-LSTM
    model: bi-lstm
    published: {test_f1: {L-14: 73.69, R-14: 82.02, R-15: 64.66, R-16: 67.95}}
    source: Chen and Qian 2020
  - label: Deep LSTM
    model: deep-lstm
    published: {test_f1: {L-14: 64.27, R-14: 77.67}}
    source: *mfe
  - label: DE-CNN
    model: de-cnn
    published: {test_f1: {L-14: 81.59, R-14: 86.04, R-15: 71.18, R-16: 74.39}}
    source: Xu et al. 2018 for L-14, and Chen and Qian 2020 for the others
  - label: HAST
    model: hast
    published: {test_f1: {L-14: 79.52, R-14: 85.61, R-15: 71.46, R-16: 73.61}}
    source: Li et al. 2018
