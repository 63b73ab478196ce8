description: The fine-tuning settings, searched with MiniLM because it trains in minutes.
model: encoder
variant: mini
parameters:
  encoder.layers: {type: categorical, choices: [last, 4-6, "4"]}
  layer_decay: {type: float, low: 0.7, high: 1.0}
  training.weight_averaging: {type: categorical, choices: [0.0, 0.99, 0.997]}
  training.epochs: {type: int, low: 4, high: 10}
  training.batch_size: {type: categorical, choices: [8, 16, 32]}
sampler: {name: tpe, options: {n_startup_trials: 8}}
trials: 20
