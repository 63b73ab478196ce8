"""DLIREC (Toh and Wang, 2014): a CRF over syntax, name lists and word clusters.

A name list is a gazetteer of the terms, or of the words in terms, that are frequent in training.
The variant `constrained` uses no corpus, and therefore no clusters.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Self, override

from pydantic import Field

from absa.data.tagging import TaggedSentence, fit_out_of_fold, make_tagged_sentences
from absa.features.clusters import Clusters, load_clusters
from absa.files import read_json, write_json
from absa.models.base import TrainingContext, Variants
from absa.models.common.cluster_crf import (
    ClusterConfig,
    ClusterCrf,
    fit_clusters,
    make_cluster_columns,
    make_window_columns,
)
from absa.models.common.crf import train_crf
from absa.nn.crfsuite import CrfSuiteModel, Features
from absa.text.annotation import Tokens
from absa.text.bio import OUTSIDE, iter_term_ranges

_NAME_LISTS_FILE = "name_lists.json"
_MAX_TERM_WORDS = 6
_FOLD_COUNT = 5
# The dependency relations that are features of both their dependent and their head.
_RELATIONS = ("amod", "nsubj", "dobj", "dep")


class DlirecConfig(ClusterConfig):
    """The parameters of `Dlirec`."""

    name_count: int = Field(default=2, ge=1)
    """The minimum number of labelled occurrences for a term or a word to be in a name list."""
    name_share: float = Field(default=0.5, ge=0, le=1)
    """The minimum fraction of a word's occurrences inside terms for it to be in a name list."""


@dataclass(frozen=True)
class NameLists:
    """The two lower-cased gazetteers.

    Attributes:
        terms: Frequent terms, with their words joined by spaces.
        words: Words that are frequently inside terms.
    """

    terms: frozenset[str]
    words: frozenset[str]

    @classmethod
    def fit(cls, sentences: Sequence[TaggedSentence], config: DlirecConfig) -> Self:
        """Collect the terms and words of `sentences` that reach the thresholds in `config`."""
        term_counts, inside_counts, total_counts = Counter[str](), Counter[str](), Counter[str]()
        for sentence in sentences:
            words = [word.lower() for word in sentence.tokens.words]
            term_counts.update(
                " ".join(words[start:stop]) for start, stop in iter_term_ranges(sentence.tags)
            )
            inside_counts.update(
                word for word, tag in zip(words, sentence.tags, strict=True) if tag != OUTSIDE
            )
            total_counts.update(words)
        return cls(
            frozenset(term for term, count in term_counts.items() if count >= config.name_count),
            frozenset(
                word
                for word, count in inside_counts.items()
                if count >= config.name_count and count >= config.name_share * total_counts[word]
            ),
        )

    def match_terms(self, words: Sequence[str]) -> list[str]:
        """Return "B", "I" or "O" for each of `words`, by greedy longest match with `terms`.

        These strings are values of a gazetteer feature, not the tags that the CRF predicts.
        """
        labels: list[str] = []
        while len(labels) < len(words):
            start = len(labels)
            for stop in range(min(start + _MAX_TERM_WORDS, len(words)), start, -1):
                if " ".join(words[start:stop]) in self.terms:
                    labels += ["B"] + ["I"] * (stop - start - 1)
                    break
            else:
                labels.append("O")
        return labels


def _extract_features(
    tokens: Tokens, name_lists: NameLists, clusters: Mapping[str, Clusters], config: DlirecConfig
) -> Features:
    words = [word.lower() for word in tokens.words]
    context_features: dict[str, Sequence[object]] = {
        "word": words,
        "pos": tokens.tags,
        "listed_term": name_lists.match_terms(words),
        "listed_word": [word in name_lists.words for word in words],
    }
    syntax_features: dict[str, Sequence[object]] = {
        "head_word": [words[head] for head in tokens.heads],
        "head_pos": [tokens.tags[head] for head in tokens.heads],
        "relation": [name if name in _RELATIONS else "" for name in tokens.dependencies],
    }
    head_relations = set(zip(tokens.heads, tokens.dependencies, strict=True))
    for relation in _RELATIONS:
        is_head = [(index, relation) in head_relations for index in range(len(words))]
        syntax_features[f"governs_{relation}"] = is_head

    columns = make_cluster_columns(tokens, clusters, config)
    for name, values in context_features.items():
        columns += make_window_columns(name, values, config.window)
    for name, values in syntax_features.items():
        columns += make_window_columns(name, values, window_radius=0)
    return list(zip(*columns, strict=True))


@dataclass(eq=False, repr=False)
class Dlirec(ClusterCrf[DlirecConfig]):
    """The DLIREC extractor.

    Attributes:
        name_lists: The gazetteers of all training sentences, for prediction.
    """

    name = "dlirec"
    method_version = 1
    config_class = DlirecConfig
    variants: ClassVar[Variants] = {
        "unconstrained": {"clusters": ["word.skip-gram"], "k_levels": 3, "cluster_window": 1},
        "constrained": {"clusters": []},
    }

    config: DlirecConfig
    name_lists: NameLists
    clusters: dict[str, Clusters]
    crf: CrfSuiteModel

    @classmethod
    @override
    def fit(cls, config: DlirecConfig, training: TrainingContext) -> Self:
        clusters = fit_clusters(config, training)
        train = make_tagged_sentences(training.train, training.annotate(cls.depth))
        fit_name_lists = partial(NameLists.fit, config=config)
        # Out of fold, or the CRF would learn that the name lists are always right.
        _, out_of_fold_lists = fit_out_of_fold(train, _FOLD_COUNT, fit_name_lists)
        examples = (
            (_extract_features(sentence.tokens, name_lists, clusters, config), sentence.tags)
            for sentence, name_lists in zip(train, out_of_fold_lists, strict=True)
        )
        return cls(config, fit_name_lists(train), clusters, train_crf(config, examples))

    @override
    def extract_features(self, tokens: Tokens) -> Features:
        return _extract_features(tokens, self.name_lists, self.clusters, self.config)

    @override
    def write_files(self, directory: Path) -> None:
        content = [sorted(self.name_lists.terms), sorted(self.name_lists.words)]
        write_json(directory / _NAME_LISTS_FILE, content)
        super().write_files(directory)

    @classmethod
    @override
    def read_files(cls, config: DlirecConfig, directory: Path) -> Self:
        terms, words = read_json(directory / _NAME_LISTS_FILE)
        name_lists = NameLists(frozenset(terms), frozenset(words))
        return cls(config, name_lists, load_clusters(directory), CrfSuiteModel.load(directory))
