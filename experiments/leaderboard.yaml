title: Leaderboard
description: >-
  All models under the same protocol. Times are CPU seconds, which hardly depend on other load on
  the machine. Training time includes any refit. It excludes the cached steps that runs share:
  annotation, embeddings, clusters, BERT's vectors, feature selection, and the teacher with its
  pseudo-labels.
order: 10
systems: all
rows:
  - {label: MFE-CRF, model: mfe-crf, variant: crf3+all, seeds: 5}
  - {label: MFE-CRF tuned, model: mfe-crf, variant: tuned, seeds: 5}
  - {label: BeeAE, model: beeae, variant: fs-abc}
  - {label: BeeAE tuned, model: beeae, variant: tuned}
  - {label: Encoder, model: encoder, variant: base}
  - label: Encoder in int8
    model: encoder-int8
    note: The training time covers only the export of the already trained encoder.
  - {label: Small student, model: student, variant: small, seeds: 1}
  - {label: Tiny student, model: student, variant: tiny, seeds: 1}
  - {label: SVM, model: svm, note: &reimplemented Our re-implementation.}
  - {label: Naive Bayes, model: naive-bayes, note: *reimplemented}
  - {label: Random forest, model: random-forest, note: *reimplemented}
  - {label: CRF, model: crf, note: *reimplemented}
  - {label: DLIREC, model: dlirec, note: *reimplemented}
  - {label: PSO, model: pso, note: *reimplemented}
  - {label: RNN, model: rnn, note: *reimplemented}
  - {label: LSTM, model: lstm, note: *reimplemented}
  - {label: Bi-LSTM, model: bi-lstm, note: *reimplemented}
  - {label: Deep LSTM, model: deep-lstm, note: *reimplemented}
  - {label: DE-CNN, model: de-cnn, note: *reimplemented}
  - {label: HAST, model: hast, note: *reimplemented}
views:
  - kind: scores-by-dataset
    metrics: [test_f1, time/train_cpu_seconds, time/sentences_per_cpu_second]
  - kind: scatter
    metrics: [time/sentences_per_cpu_second, test_f1]
    caption: F1 against prediction throughput, with one point per run.
