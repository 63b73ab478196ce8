title: BeeAE's Table 2, the settings
order: 31
seeds: 1
source: Shi, Li, Bai and Ito 2022, section 5.3
published_settings:
  encoder: {name: bert-base-uncased, window: 200}
  network: {layers: 3, hidden_size: 300, dropout: 0.4, input_dropout: 0.3}
  training: {learning_rate: 0.001}
rows:
  - {label: BeeAE, model: beeae, variant: fs-abc}
  - {label: Tuned, model: beeae, variant: tuned}
views:
  - kind: settings
