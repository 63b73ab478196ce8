title: MFE-CRF's Table 4, the ablation
description: >-
  The authors included the test sentences in their embeddings, selected k on test, and had 200,000
  reviews per domain. We use their k, but neither embed test sentences nor tune on test. Our corpora
  have 117,603 restaurant reviews (14.8M words, 85% of them about 60 restaurants) and 52,713 laptop
  reviews (7.8M words, a quarter of the text about tablets).
order: 20
seeds: 5
source: Xiang, He and Zheng 2018, Table 4
rows:
  - label: CRF1
    model: mfe-crf
    variant: crf1
    published:
      test_precision: {R-14: 84.91, L-14: 83.09}
      test_recall: {R-14: 73.83, L-14: 56.70}
      test_f1: {R-14: 78.98, L-14: 67.71}
  - label: CRF2
    model: mfe-crf
    variant: crf2
    against: CRF1
    published:
      test_precision: {R-14: 86.53, L-14: 84.37}
      test_recall: {R-14: 79.52, L-14: 60.71}
      test_f1: {R-14: 82.88, L-14: 70.61}
  - label: CRF3
    model: mfe-crf
    variant: crf3
    against: CRF2
    published:
      test_precision: {R-14: 86.27, L-14: 85.92}
      test_recall: {R-14: 80.02, L-14: 64.63}
      test_f1: {R-14: 83.03, L-14: 73.77}
  - label: CRF3+Stem
    model: mfe-crf
    variant: crf3+stem
    against: CRF3
    published:
      test_precision: {R-14: 86.24, L-14: 87.07}
      test_recall: {R-14: 81.33, L-14: 67.02}
      test_f1: {R-14: 83.71, L-14: 75.74}
  - label: CRF3+WP
    model: mfe-crf
    variant: crf3+wp
    against: CRF3
    published:
      test_precision: {R-14: 86.19, L-14: 87.64}
      test_recall: {R-14: 82.16, L-14: 66.39}
      test_f1: {R-14: 83.05, L-14: 75.55}
  - label: CRF3+ALL
    model: mfe-crf
    variant: crf3+all
    against: CRF3
    published:
      test_precision: {R-14: 86.41, L-14: 87.81}
      test_recall: {R-14: 82.35, L-14: 67.82}
      test_f1: {R-14: 84.33, L-14: 76.53}
  - {label: Tuned, model: mfe-crf, variant: tuned, against: CRF3+ALL}
views:
  - {kind: scores-by-dataset, metrics: [test_precision, test_recall, test_f1]}
  - kind: steps
claims:
  - {claim: "MFE-CRF: clusters help.", row: CRF3+ALL, beats: [CRF1]}
  - {claim: "MFE-CRF: stem clusters add to word clusters.", row: CRF3+Stem, beats: [CRF3]}
  - {claim: "MFE-CRF: word-POS clusters add to word clusters.", row: CRF3+WP, beats: [CRF3]}
  - {claim: "MFE-CRF: both together add to word clusters.", row: CRF3+ALL, beats: [CRF3]}
  - claim: "MFE-CRF: clusters raise recall more than precision."
    row: CRF3+ALL
    beats: [CRF1]
    statistic: recall-less-precision
