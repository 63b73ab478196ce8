description: The study for BeeAE's `tuned` variant, with BERT's middle layers and one BiLSTM layer.
model: beeae
fixed: {encoder.layers: 5-9, network.layers: 1, training.patience: 4}
parameters:
  network.hidden_size: {type: int, low: 100, high: 300, step: 50}
  network.dropout: {type: float, low: 0.2, high: 0.6, step: 0.05}
  network.input_dropout: {type: float, low: 0.2, high: 0.55, step: 0.05}
  network.feature_size: {type: categorical, choices: [2, 4, 8]}
  training.learning_rate: {type: categorical, choices: [0.001, 0.002, 0.003]}
  training.batch_size: {type: categorical, choices: [16, 32]}
sampler: {name: tpe, options: {n_startup_trials: 5}}
pruner: {name: median, options: {n_startup_trials: 3, n_warmup_steps: 6}}
trials: 8
