description: The Pareto front of F1 against the number of columns. A CRF scores each mask.
model: beeae
parameters:
  fitness.charge_per_column: {type: float, low: 0.003, high: 1.0, log: true}
  selector: {type: categorical, choices: [fs-abc, abc]}
  colony.guidance: {type: float, low: 0.0, high: 1.0, when: {selector: [fs-abc]}}
  colony.threshold_drop: {type: float, low: 0.0, high: 0.45, when: {selector: [fs-abc]}}
validation: {folds: 5, stand_in: true}
objectives: {dev_f1: maximize, columns: minimize}
sampler: {name: tpe, options: {n_startup_trials: 8}}
trials: 20
