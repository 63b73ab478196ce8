title: BeeAE's Table 5, the ablation
description: Each seed runs a separate feature selection.
order: 33
seeds: 3
source: Shi, Li, Bai and Ito 2022, abstract
rows:
  - {label: Only BERT, model: beeae, variant: bert-only}
  - {label: +ALL, model: beeae, variant: all, against: Only BERT}
  - label: +ABC
    model: beeae
    variant: abc
    against: +ALL
    published: {test_f1: {L-14: 76.55, R-14: 80.3, R-15: 67.8, R-16: 71.6}}
    source: derived from the gains in the abstract of Shi, Li, Bai and Ito 2022
  - label: +FS-ABC
    model: beeae
    variant: fs-abc
    against: +ABC
    published: {test_f1: {L-14: 80.7, R-14: 84.7, R-15: 72.2, R-16: 74.8}}
  - {label: Tuned, model: beeae, variant: tuned, against: +FS-ABC}
views:
  - {kind: scores, metrics: [test_f1, dev_f1, columns]}
  - kind: steps
claims:
  - {claim: "BeeAE: selected features beat none.", row: +FS-ABC, beats: [Only BERT]}
  - {claim: "BeeAE: selected features beat all.", row: +FS-ABC, beats: [+ALL]}
  - {claim: "BeeAE: FS-ABC's features beat ABC's.", row: +FS-ABC, beats: [+ABC]}
