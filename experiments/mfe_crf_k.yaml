title: MFE-CRF's Figures 3 and 4, F1 against k
description: >-
  The paper plots only test F1, and selects k by it. We do not select k from these results.
order: 22
datasets: [L-14, R-14]
seeds: 3
rows:
  - {label: CRF2, model: mfe-crf, variant: crf2, sweep: &k {k: [10, 50, 100, 200, 300]}}
  - {label: CRF3, model: mfe-crf, variant: crf3, sweep: *k}
  - {label: CRF3+ALL, model: mfe-crf, variant: crf3+all, sweep: *k}
views:
  - {kind: curves, metrics: [test_f1, dev_f1], caption: Mean and sd over seeds.}
  - {kind: scores-by-dataset, metrics: [dev_f1, test_f1]}
claims:
  - claim: "MFE-CRF: for restaurants, k = 100 beats both 10 and 300."
    row: CRF3+ALL, k = 100
    beats: ["CRF3+ALL, k = 10", "CRF3+ALL, k = 300"]
    datasets: [R-14]
  - claim: "MFE-CRF: for laptops, k = 200 beats 10, 100 and 300."
    row: CRF3+ALL, k = 200
    beats: ["CRF3+ALL, k = 10", "CRF3+ALL, k = 100", "CRF3+ALL, k = 300"]
    datasets: [L-14]
