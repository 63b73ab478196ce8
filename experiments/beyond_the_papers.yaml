title: Beyond the papers
description: >-
  A fine-tuned RoBERTa-base, the same model quantised to int8, and two students distilled from its
  seed 0. The students also train on the unlabelled corpus.
order: 50
rows:
  - {label: BeeAE tuned, model: beeae, variant: tuned}
  - {label: Encoder, model: encoder, variant: base, against: BeeAE tuned}
  - {label: Encoder in int8, model: encoder-int8, against: Encoder}
  - {label: Small student, model: student, variant: small, seeds: 1, against: Encoder}
  - {label: Tiny student, model: student, variant: tiny, seeds: 1, against: Small student}
  - label: ACE
    published: {test_f1: {L-14: 87.4, R-14: 92.0, R-15: 80.3, R-16: 81.3}}
    source: Wang et al. 2021, whose scorer we could not verify
  - label: BAT
    published: {test_f1: {L-14: 85.57, R-16: 81.5}}
    source: Karimi et al. 2020
views:
  - kind: scores
  - kind: steps
