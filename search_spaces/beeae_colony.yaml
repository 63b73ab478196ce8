description: The colony's settings. A CRF on the selected mask is scored on held-out folds.
model: beeae
parameters:
  colony.food_sources: {type: int, low: 5, high: 40, step: 5}
  colony.trial_limit: {type: int, low: 5, high: 100, log: true}
  colony.cycles: {type: int, low: 10, high: 100, step: 10}
  colony.dimensions_per_move: {type: int, low: 1, high: 32, log: true}
  colony.guidance: {type: float, low: 0.0, high: 1.0}
  fitness.charge_per_column: {type: float, low: 0.001, high: 0.2, log: true}
validation: {folds: 5, stand_in: true}
sampler: {name: tpe, options: {n_startup_trials: 8}}
pruner: {name: median, options: {n_startup_trials: 3, n_warmup_steps: 2}}
trials: 20
