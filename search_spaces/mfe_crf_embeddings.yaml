description: word2vec's settings and k. A trial trains six embeddings per corpus fraction.
model: mfe-crf
parameters:
  embedding.dimensions: {type: int, low: 50, high: 300, step: 50}
  embedding.window: {type: int, low: 1, high: 10}
  embedding.negative_samples: {type: int, low: 3, high: 10}
  embedding.min_count: {type: int, low: 2, high: 6}
  embedding.epochs: {type: int, low: 3, high: 15}
  k: {type: int, low: 50, high: 300, step: 10}
validation:
  folds: 5
  ladder: {parameter: embedding.corpus_share, values: [0.1, 0.3, 1.0]}
sampler: {name: tpe, options: {n_startup_trials: 6}}
pruner: {name: median, options: {n_startup_trials: 2}}
trials: 15
