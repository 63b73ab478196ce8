description: MFE-CRF's number of clusters and the CRF's regularisation.
model: mfe-crf
parameters:
  k: {type: int, low: 10, high: 300, step: 10}
  c1: {type: float, low: 0.01, high: 1.0, log: true}
  c2: {type: float, low: 0.01, high: 3.0, log: true}
validation: {folds: 5}
sampler: {name: tpe, options: {n_startup_trials: 8}}
pruner: {name: median, options: {n_startup_trials: 4}}
trials: 30
