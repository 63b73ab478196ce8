description: The network's settings. All trials share one cached mask.
model: beeae
parameters:
  encoder.layers: {type: categorical, choices: [last, 5-9, 7-10, 9-12]}
  network.layers: {type: int, low: 1, high: 3}
  network.hidden_size: {type: int, low: 100, high: 400, step: 100}
  network.dropout: {type: float, low: 0.1, high: 0.6}
  network.input_dropout: {type: float, low: 0.0, high: 0.5}
  network.feature_size: {type: categorical, choices: [4, 8, 16]}
  training.learning_rate: {type: float, low: 0.0003, high: 0.003, log: true}
  training.batch_size: {type: categorical, choices: [16, 32, 64]}
sampler: {name: tpe, options: {n_startup_trials: 8}}
pruner: {name: median, options: {n_startup_trials: 3, n_warmup_steps: 4}}
trials: 20
