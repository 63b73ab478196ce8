title: MFE-CRF's Tables 1 and 2, nearest neighbours
description: >-
  The paper's query words, in our corpora. The paper's tables are based on film reviews. There, the
  neighbours of the verb "works" are verbs, and those of the noun include "films" and "art". The
  neighbours of the word "run" are its inflections, and those of its stem include "walk" and
  "chase".
order: 23
datasets: [L-14, R-14]
seeds: 1
rows:
  - label: Table 1
    model: mfe-crf
    set: {clusters: [word.skip-gram, word-pos.skip-gram], neighbours_of: [works]}
  - label: Table 2
    model: mfe-crf
    set: {clusters: [word.skip-gram, stem.skip-gram], neighbours_of: [run, running]}
views:
  - kind: neighbours
