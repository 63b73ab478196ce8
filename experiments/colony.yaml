title: Comparison of the feature selectors
description: >-
  Each selector evaluates 1,000 distinct masks with the same fitness function on the training
  sentences, except XGBoost, whose ranking yields only 102. A CRF on the best mask is then scored on
  dev and test, which are not used by the fitness, the guidance or the word lists.
order: 40
datasets: [R-15]
seeds: 10
rows:
  - label: FS-ABC
    model: crf
    set: &budget {selector: fs-abc, colony.evaluations: 1000, colony.cycles: 5000, refit: false}
  - {label: ABC, model: crf, set: {<<: *budget, selector: abc}}
  - label: Textbook ABC
    model: crf
    set: {<<: *budget, selector: abc, colony.dimensions_per_move: 1}
  - {label: Particle swarm, model: crf, set: {<<: *budget, selector: pso}}
  - {label: XGBoost's top, model: crf, set: {<<: *budget, selector: xgboost}}
  - {label: Random masks, model: crf, set: {<<: *budget, selector: random}}
  - {label: All columns, model: crf, variant: all, set: {refit: false}}
views:
  - kind: scores-by-dataset
    metrics: [colony_evaluations, colony_best_fitness, columns, dev_f1, test_f1]
  - {kind: convergence, caption: Mean and sd over seeds.}
  - {kind: categories, caption: The percentage of each category's columns that is selected.}
claims:
  - claim: FS-ABC converges faster than ABC, by the area under the curve.
    row: FS-ABC
    beats: [ABC, Textbook ABC]
    statistic: colony_area
  - {claim: "With a CRF, FS-ABC's masks beat ABC's.", row: FS-ABC, beats: [ABC, Textbook ABC]}
  - claim: With a CRF, FS-ABC's masks beat the other selectors'.
    row: FS-ABC
    beats: [Particle swarm, XGBoost's top, Random masks]
