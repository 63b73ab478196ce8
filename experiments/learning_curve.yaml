title: F1 against the fraction of labelled sentences
description: >-
  Each seed samples a different subset of train and dev. The full corpus is always used.
order: 50
datasets: [L-14, R-14]
rows:
  - label: CRF1
    model: mfe-crf
    variant: crf1
    sweep: &fractions {train_fraction: [0.1, 0.25, 0.5, 1.0]}
  - {label: CRF3+ALL, model: mfe-crf, variant: crf3+all, sweep: *fractions}
views:
  - {kind: curves, caption: Mean and sd over seeds.}
  - kind: scores
