"""HTML reports on a trained MFE-CRF: its clusters and its strongest features."""

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

from absa.data.tagging import TaggedSentence
from absa.features.clusters import Clusters
from absa.features.embeddings import get_view_name
from absa.features.views import get_view_items
from absa.nn.crfsuite import CrfSuiteModel
from absa.text.bio import OUTSIDE
from absa.utils.html import write_table_page

_MAX_FEATURES = 300
_MAX_WORDS_PER_FEATURE = 10


class _ClusterRow(NamedTuple):
    cluster_id: int
    size: int
    seen_count: int
    aspect_count: int
    aspect_share: str
    words: Sequence[str]


def write_cluster_pages(
    directory: Path, clusters: Mapping[str, Clusters], train: Sequence[TaggedSentence]
) -> None:
    """Write a page for each clustering, which ranks its clusters by their aspect word count.

    Args:
        directory: The output directory.
        clusters: The clusterings, by the name that each page gets.
        train: The sentences whose tags define the aspect words.
    """
    views = set(map(get_view_name, clusters))
    labels_by_view = {view: _label_aspect_words(view, train) for view in views}
    for name, table in clusters.items():
        is_aspect = labels_by_view[get_view_name(name)]
        rows = []
        for cluster_id, words in enumerate(table.members):
            labels = [is_aspect[word] for word in words if word in is_aspect]
            share = f"{sum(labels) / len(labels):.0%}" if labels else ""
            rows.append(_ClusterRow(cluster_id, len(words), len(labels), sum(labels), share, words))
        write_table_page(
            directory / f"{name}.html",
            f"Clusters of {name}",
            "An aspect word is inside a term in at least half of its occurrences in the training "
            "sentences. The share is of the words seen there. Frequent words come first.",
            ["Cluster", "Size", "Seen in training", "Aspect words", "Aspect share", "Words"],
            sorted(rows, key=lambda row: -row.aspect_count),
        )


def write_strongest_features(
    path: Path, crf: CrfSuiteModel, clusters: Mapping[str, Clusters]
) -> None:
    """Write the largest weights of `crf` to the page `path`, with words from `clusters`."""
    weights = crf.get_state_weights()
    strongest = nlargest(_MAX_FEATURES, weights, key=lambda key: abs(weights[key]))
    write_table_page(
        path,
        "The CRF's strongest features",
        "B begins a term, I continues it, O is outside. A negative weight speaks against its tag.",
        ["Feature", "Tag", "Weight", "The cluster's frequent words"],
        [
            (feature, tag, f"{weights[feature, tag]:+.2f}", _get_cluster_words(feature, clusters))
            for feature, tag in strongest
        ],
    )


def _label_aspect_words(view: str, train: Sequence[TaggedSentence]) -> dict[str | None, bool]:
    """Return whether each item of `view` is inside a term in at least half of its occurrences."""
    margins: Counter[str | None] = Counter()
    for sentence in train:
        for item, tag in zip(get_view_items(sentence.tokens, view), sentence.tags, strict=True):
            margins[item] += -1 if tag == OUTSIDE else 1
    return {item: margin >= 0 for item, margin in margins.items()}


def _get_cluster_words(feature: str, clusters: Mapping[str, Clusters]) -> list[str]:
    """Return the most frequent words of a cluster feature such as "word.cbow[-1]=17", or []."""
    column_name, _, value = feature.partition("=")
    embedding_name, _, _ = column_name.partition("[")
    table = clusters.get(embedding_name)
    return table.members[int(value)][:_MAX_WORDS_PER_FEATURE] if table and value.isdecimal() else []
