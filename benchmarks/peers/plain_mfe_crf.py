"""MFE-CRF as a plain script: scikit-learn's k-means and sklearn-crfsuite, on the same features.

It parses each sentence once, clusters once for each k, and tags dev and test.
"""

import json
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import snowballstemmer
import spacy
from joblib import Parallel, delayed
from sklearn.cluster import KMeans
from sklearn_crfsuite import CRF
from spacy.tokens import Doc

from peers.extractors import Offsets
from peers.spans import compute_tag_f1, decode_terms

_stem = snowballstemmer.stemmer("porter").stemWord

# By embedding name, the cluster of each vocabulary item.
type Clusters = dict[str, dict[str, str]]


class _TokenFeatures(NamedTuple):
    general: dict[str, str]
    item_by_view: dict[str, str] | None  # None for a stop word or punctuation.


def run_sweep(input_path: str, process_count: int, max_kmeans_iterations: int) -> list[Offsets]:
    """Train a CRF for each variant and k in the JSON file `input_path`.

    Returns:
        For each CRF, the term offsets of each test sentence.
    """
    data = json.loads(Path(input_path).read_text())
    nlp = spacy.load(data["pipeline"], enable=["tok2vec", "tagger", "parser"])
    docs, labels = {}, {}
    for split in ("train", "dev"):
        docs[split] = list(nlp.pipe(text for text, _ in data[split]))
        labels[split] = [
            _encode_tags(doc, terms)
            for doc, (_, terms) in zip(docs[split], data[split], strict=True)
        ]
    docs["test"] = list(nlp.pipe(data["test"]))
    base_features = {split: list(map(_extract_features, docs[split])) for split in docs}
    token_offsets = [[(token.idx, token.idx + len(token)) for token in doc] for doc in docs["test"]]
    embeddings = {name: _load_embedding(Path(path)) for name, path in data["embeddings"].items()}

    def train_and_predict(clusters: Clusters) -> Offsets:
        features = {
            split: [_add_cluster_features(sentence, clusters) for sentence in sentences]
            for split, sentences in base_features.items()
        }
        crf = CRF(c1=0.1, c2=0.1, max_iterations=100, all_possible_transitions=True)
        crf.fit(features["train"], labels["train"])
        dev_f1 = compute_tag_f1(labels["dev"], crf.predict(features["dev"]))
        print(f"dev F1 {dev_f1:.1f}", flush=True)
        return list(map(_decode_offsets, token_offsets, crf.predict(features["test"]), strict=True))

    def run_variants(k: int) -> list[Offsets]:
        clusters = {
            name: _cluster_words(words, vectors, k, max_kmeans_iterations)
            for name, (words, vectors) in embeddings.items()
        }
        return [
            train_and_predict({name: clusters[name] for name in embedding_names})
            for embedding_names in data["variants"]
            if embedding_names
        ]

    baseline_offsets = train_and_predict({})
    offsets_by_k = Parallel(process_count)(map(delayed(run_variants), data["k"]))
    return [baseline_offsets, *chain(*offsets_by_k)]


def _extract_features(doc: Doc) -> list[_TokenFeatures]:
    context = {
        "lower": [token.lower_ for token in doc],
        "pos": [token.tag_ for token in doc],
        "title": [str(token.text[0].isupper()) for token in doc],
    }
    sentence = []
    for token in doc:
        word, stem = token.lower_, _stem(token.lower_)
        features = {"suffix2": word[-2:], "suffix3": word[-3:], "stem": stem}
        features["amod"] = str(any(child.dep_ == "amod" for child in token.children))
        features |= {relation: str(token.dep_ == relation) for relation in ("nsubj", "dobj")}
        for offset in range(-2, 3):
            index = token.i + offset
            for name, values in context.items():
                features[f"{name}{offset}"] = values[index] if 0 <= index < len(doc) else "none"
        items = {"word": word, "stem": stem, "word-pos": f"{word}/{token.tag_[:2].lower()}"}
        sentence.append(
            _TokenFeatures(features, None if token.is_stop or token.is_punct else items)
        )
    return sentence


def _add_cluster_features(
    sentence: list[_TokenFeatures], clusters: Clusters
) -> list[dict[str, str]]:
    def get_class(token: _TokenFeatures, embedding_name: str) -> str:
        if token.item_by_view is None:
            return "stop"
        view, _, _ = embedding_name.partition(".")
        return clusters[embedding_name].get(token.item_by_view[view], "unknown")

    return [
        token.general | {name: get_class(token, name) for name in clusters} for token in sentence
    ]


def _encode_tags(doc: Doc, terms: list[tuple[int, int]]) -> list[str]:
    tags = ["0"] * len(doc)
    for start, end in terms:
        span = doc.char_span(start, end, alignment_mode="expand")
        assert span is not None
        tags[span.start : span.end] = ["1"] + ["2"] * (len(span) - 1)
    return tags


def _decode_offsets(token_offsets: list[tuple[int, int]], tags: list[str]) -> list[tuple[int, int]]:
    return [
        (token_offsets[start][0], token_offsets[stop - 1][1]) for start, stop in decode_terms(tags)
    ]


def _load_embedding(directory: Path) -> tuple[list[str], np.ndarray]:
    return json.loads((directory / "words.json").read_text()), np.load(directory / "vectors.npy")


def _cluster_words(
    words: list[str], vectors: np.ndarray, k: int, max_iterations: int
) -> dict[str, str]:
    labels = KMeans(k, max_iter=max_iterations, random_state=0).fit_predict(vectors)
    return dict(zip(words, map(str, labels), strict=True))
