title: Perceptron fitness against the network's score
description: >-
  Twelve random masks of varying size. The perceptron scores each mask on the training sentences.
  The network of tuned BeeAE is trained once per mask, so its score also includes seed noise.
order: 41
datasets: [R-15]
seeds: 12
rows:
  - label: Random masks
    model: beeae
    variant: tuned
    set: {selector: random, colony.evaluations: 1, refit: false}
views:
  - {kind: scatter, metrics: [colony_best_fitness, test_f1], caption: One point per mask.}
  - {kind: scores-by-dataset, metrics: [columns, colony_best_fitness, dev_f1, test_f1]}
claims:
  - claim: The perceptron fitness ranks masks as the network does.
    row: Random masks
    correlates: [colony_best_fitness, test_f1]
