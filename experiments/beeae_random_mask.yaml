title: BeeAE with a random mask
description: For each seed, the random mask has as many columns as FS-ABC selected.
order: 34
datasets: [R-15]
seeds: 3
rows:
  - {label: +FS-ABC, model: beeae, variant: fs-abc}
  - {label: A random mask, model: beeae, variant: fs-abc, set: {shuffle_mask: true}}
views:
  - {kind: scores-by-dataset, metrics: [columns, dev_f1, test_f1]}
claims:
  - claim: "BeeAE: selected features beat a random mask of the same size."
    row: +FS-ABC
    beats: [A random mask]
