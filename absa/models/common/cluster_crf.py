"""The base of CRFs whose features include word clusters: MFE-CRF and DLIREC.

Features are built as columns. A column is a list with one feature name for each token of a
sentence, such as "pos[-1]=JJ".
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, override

from pydantic import Field, field_validator

from absa.data.corpus import Corpus
from absa.features.clusters import Clusters, cluster_embeddings, save_clusters
from absa.features.embeddings import EMBEDDINGS, Embedding, EmbeddingSettings, get_view_name
from absa.features.views import get_view_items
from absa.models.base import Extractor, TrainingContext
from absa.models.common.crf import CrfConfig
from absa.nn.crfsuite import CrfSuiteModel, Features
from absa.text.annotation import Depth, Tokens
from absa.text.bio import Tagging
from absa.utils.errors import CorpusTooSmallError, make_unknown_name_error
from absa.utils.settings import split_list

# The MFE-CRF paper's values of k, which its authors chose on the test sets.
_DEFAULT_K = 100
_K_BY_DOMAIN = {"laptop": 200}
# For a small corpus, the default k is lowered to keep this many corpus words per cluster.
_MIN_WORDS_PER_CLUSTER = 100
_K_LEVEL_FACTOR = 3
# The value of a feature beyond either end of the sentence.
_PADDING = "<none>"


class ClusterConfig(CrfConfig):
    """The parameters of a CRF with word cluster features."""

    clusters: tuple[str, ...] = EMBEDDINGS
    """The embeddings whose clusters are features, each as `view.algorithm`. The variant sets it."""
    k: int | None = Field(default=None, ge=2)
    """Clusters per embedding. Unset: 200 for laptops, otherwise 100, or fewer on a tiny corpus."""
    k_levels: int = Field(default=1, ge=1, le=5)
    """The number of clusterings per embedding, at k, 3k, 9k and so on. The paper uses 1."""
    window: int = Field(default=2, ge=0, le=10)
    """The number of words on each side whose word form and POS tag are features."""
    cluster_window: int = Field(default=0, ge=0, le=10)
    """The number of words on each side whose clusters at `k` are features. The paper uses 0."""
    embedding: EmbeddingSettings = EmbeddingSettings()
    embedding_seed: int = Field(default=0, ge=0, lt=2**32)
    """The seed of word2vec. It is separate from the run's seed, so that runs share embeddings."""

    @field_validator("clusters", mode="before")
    @classmethod
    def _validate_and_sort_embeddings(cls, value: object) -> object:
        names = split_list(value)
        if not isinstance(names, list | tuple):
            return names
        for name in names:
            if name not in EMBEDDINGS:
                raise make_unknown_name_error("embedding", str(name), EMBEDDINGS)
        return tuple(name for name in EMBEDDINGS if name in names)

    @property
    @override
    def uses_corpus(self) -> bool:
        return bool(self.clusters)

    @property
    @override
    def uses_seed(self) -> bool:
        return bool(self.clusters)

    @override
    def resolve_for_data(self, domain: str, corpus_words: int | None) -> Self:
        if corpus_words is None or not self.uses_corpus:
            return self
        paper_k = _K_BY_DOMAIN.get(domain, _DEFAULT_K)
        k = self.k or max(2, min(paper_k, corpus_words // _MIN_WORDS_PER_CLUSTER))
        embedding = self.embedding.resolve_for_corpus(corpus_words)
        return self.with_values({"k": k, "embedding": embedding.to_flat_dict()})

    def get_embeddings(self, corpus: Corpus) -> list[Embedding]:
        """Return the embeddings of `corpus` that `clusters` names."""
        return [
            Embedding(name, corpus, self.embedding, self.embedding_seed) for name in self.clusters
        ]


class ClusterCrf[Config: ClusterConfig](Extractor[Config]):
    """A CRF with cluster features. A subclass implements `extract_features`, `fit`, `read_files`.

    Attributes:
        clusters: The result of `fit_clusters`.
        crf: The trained CRF.
    """

    requirements = ("python-crfsuite",)
    uses_dev = False
    depth = Depth.SYNTAX

    clusters: dict[str, Clusters]
    crf: CrfSuiteModel

    @abstractmethod
    def extract_features(self, tokens: Tokens) -> Features:
        """Return the feature names of each of a sentence's `tokens`."""

    @classmethod
    @override
    def prepare(cls, config: Config, training: TrainingContext) -> None:
        fit_clusters(config, training)
        training.annotate(cls.depth)

    @override
    def tag(self, sentences: Sequence[Tokens]) -> list[Tagging]:
        return [
            self.crf.tag(self.extract_features(tokens), self.config.term_threshold)
            for tokens in sentences
        ]

    @override
    def write_files(self, directory: Path) -> None:
        save_clusters(self.clusters, directory)
        self.crf.save(directory)


def fit_clusters(config: ClusterConfig, training: TrainingContext) -> dict[str, Clusters]:
    """Cluster each embedding that `config` names, at each of its `k_levels`.

    Returns:
        The clusters by embedding name. At the finer levels, the name ends in `.K`.

    Raises:
        CorpusTooSmallError: If the corpus of `training` has too few words for `config.k`.
    """
    embeddings = config.get_embeddings(training.unlabelled_corpus) if config.uses_corpus else []
    k = config.k or _DEFAULT_K
    clusters = cluster_embeddings(embeddings, k, training.seed)
    with suppress(CorpusTooSmallError):  # A small corpus has fewer levels.
        for level in range(1, config.k_levels):
            level_k = k * _K_LEVEL_FACTOR**level
            level_clusters = cluster_embeddings(embeddings, level_k, training.seed)
            clusters |= {f"{name}.{level_k}": table for name, table in level_clusters.items()}
    return clusters


def make_cluster_columns(
    tokens: Tokens, clusters: Mapping[str, Clusters], config: ClusterConfig
) -> list[list[str]]:
    """Return the feature columns of `tokens` for each clustering in `clusters`.

    Only the clusterings at `config.k` include the neighbours within `config.cluster_window`.
    """
    columns = []
    view_items = {view: get_view_items(tokens, view) for view in set(map(get_view_name, clusters))}
    for name, table in clusters.items():
        window_radius = config.cluster_window if name in config.clusters else 0
        cluster_ids = table.get_classes(view_items[get_view_name(name)])
        columns += make_window_columns(name, cluster_ids, window_radius)
    return columns


def make_window_columns(name: str, values: Sequence[object], window_radius: int) -> list[list[str]]:
    """Return a feature column for each offset from `-window_radius` to `window_radius`.

    Args:
        name: The name of the attribute. Features have the form "name=value" or "name[+1]=value".
        values: The attribute's value for each token of a sentence.
        window_radius: The number of neighbours on each side.
    """
    padding = [_PADDING] * window_radius
    padded_values = [*padding, *map(str, values), *padding]
    columns = []
    for start, offset in enumerate(range(-window_radius, window_radius + 1)):
        prefix = f"{name}[{offset:+d}]=" if offset else f"{name}="
        columns.append([prefix + value for value in padded_values[start : start + len(values)]])
    return columns
