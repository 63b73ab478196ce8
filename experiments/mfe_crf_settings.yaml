title: MFE-CRF's settings
order: 24
seeds: 1
source: Xiang, He and Zheng 2018, sections 4.2 and 4.3.3
published_settings:
  k: 200 for laptops, else 100
  embedding: {dimensions: 300, window: 10, negative_samples: 5, min_count: 3}
rows:
  - {label: CRF3+ALL, model: mfe-crf, variant: crf3+all}
  - {label: Tuned, model: mfe-crf, variant: tuned}
views:
  - kind: settings
