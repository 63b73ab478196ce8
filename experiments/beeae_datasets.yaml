title: BeeAE's Table 1, the datasets
description: >-
  The official files, labelled by the SemEval annotators (Pontiki et al.). A duplicate span counts
  once. Our copy of BeeAE's paper lacks its tables, so the published counts are from MFE-CRF's
  paper.
order: 30
source: Xiang, He and Zheng 2018, section 4.1
rows:
  # Every run logs its dataset's counts, and this model trains fastest.
  - label: SemEval
    model: mfe-crf
    variant: crf1
    published:
      train_sentences: {L-14: 3045, R-14: 3041, R-15: 1363, R-16: 2048}
      test_sentences: {L-14: 800, R-14: 800, R-15: 685, R-16: 676}
views:
  - kind: datasets
