title: BeeAE's Tables 3 and 4 and Figures 4 and 5, the comparison
description: >-
  Our copy of the paper lacks its tables, so each baseline's published score is derived from the
  paper's text or taken from another source. We have no scores for POD or CGL-AE.
order: 32
seeds: 3
source: Shi, Li, Bai and Ito 2022, abstract
rows:
  - {label: SVM, model: svm, note: &reimplemented Our re-implementation.}
  - {label: Naive Bayes, model: naive-bayes, note: *reimplemented}
  - {label: Random forest, model: random-forest, note: *reimplemented}
  - {label: CRF, model: crf, note: *reimplemented}
  - label: PSO
    model: pso
    note: *reimplemented
    published: {test_f1: {L-14: 74.9, R-14: 84.5}}
    source: &derived derived from Shi, Li, Bai and Ito 2022, section 5.5
  - label: DLIREC
    model: dlirec
    note: *reimplemented
    published: {test_f1: {L-14: 73.78, R-14: 84.01}}
    source: Xiang, He and Zheng 2018, Table 5
  - {label: RNN, model: rnn, note: *reimplemented, published: {test_f1: {L-14: 78.2}}, source: *derived}
  - {label: LSTM, model: lstm, note: *reimplemented}
  - label: DE-CNN
    model: de-cnn
    note: *reimplemented
    published: {test_f1: {L-14: 81.59, R-16: 74.37}}
    source: Xu et al. 2018
  - label: HAST
    model: hast
    note: *reimplemented
    published: {test_f1: {L-14: 79.52, R-14: 85.61, R-15: 71.46, R-16: 73.61}}
    source: Li et al. 2018
  - label: BeeAE
    model: beeae
    variant: fs-abc
    published: &best {test_f1: {L-14: 80.7, R-14: 84.7, R-15: 72.2, R-16: 74.8}}
  - {label: BeeAE tuned, model: beeae, variant: tuned, published: *best, source: the paper's BeeAE}
views:
  - kind: scores
  - {kind: scores, metrics: [test_precision, test_recall]}
  - {kind: bars, caption: "Test F1: mean and sd over seeds."}
claims:
  - claim: BeeAE beats the token classifiers.
    row: BeeAE
    beats: [SVM, Naive Bayes, Random forest]
  - {claim: BeeAE beats the feature CRFs., row: BeeAE, beats: [CRF, PSO, DLIREC]}
  - {claim: BeeAE beats the recurrent taggers., row: BeeAE, beats: [RNN, LSTM]}
  - {claim: BeeAE beats the published networks., row: BeeAE, beats: [DE-CNN, HAST]}
