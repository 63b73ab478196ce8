# The best settings of the study beeae_tuned. A dataset without an entry uses the first entry.
R-14:
  refit: true
  encoder.layers: 5-9
  network.layers: 1
  network.hidden_size: 150
  network.dropout: 0.35000000000000003
  network.input_dropout: 0.4
  network.feature_size: 2
  training.patience: 4
  training.batch_size: 16
  training.learning_rate: 0.002
L-14:
  refit: true
  encoder.layers: 5-9
  network.layers: 1
  network.hidden_size: 200
  network.dropout: 0.2
  network.input_dropout: 0.5
  network.feature_size: 4
  training.patience: 4
  training.learning_rate: 0.003
R-15:
  refit: true
  encoder.layers: 5-9
  network.layers: 1
  network.hidden_size: 100
  network.dropout: 0.6
  network.input_dropout: 0.45
  network.feature_size: 4
  training.patience: 4
  training.learning_rate: 0.003
R-16:
  refit: true
  encoder.layers: 5-9
  network.layers: 1
  network.hidden_size: 150
  network.dropout: 0.25
  network.input_dropout: 0.5
  network.feature_size: 4
  training.patience: 4
  training.learning_rate: 0.003
