"""MFE-CRF: a CRF over general features and the k-means clusters of six embeddings.

Xiang, He and Zheng, "Aspect Term Extraction Based on MFE-CRF", Information 9(8):198, 2018.
doi:10.3390/info9080198

`MfeCrf.fit` runs these steps:

1. Train the multi-feature embeddings (MFE) on an unlabelled corpus: Skip-Gram and CBOW vectors of
   words, of stems and of word-POS pairs (section 3.1; `absa.features.embeddings`).
2. Cluster each embedding with k-means++ (section 3.2.2; `absa.features.clusters`).
3. Describe each word by nine general features (section 3.2.1; `extract_general_features`) and by
   its cluster in each embedding (`extract_features`).
4. Train a linear-chain CRF on BIO tags (section 3.3; `absa.nn.crfsuite`).

The paper lists features of the current word only. Like the authors' program, this implementation
also uses three features of the neighbouring words. docs/methods.md lists the other choices.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, override

from absa.data.tagging import make_tagged_sentences
from absa.features.clusters import Clusters, load_clusters
from absa.features.embeddings import EMBEDDINGS
from absa.features.neighbours import NEIGHBOURS_FILE, write_neighbours
from absa.features.views import stem
from absa.models.base import TrainingContext
from absa.models.common.cluster_crf import (
    ClusterConfig,
    ClusterCrf,
    fit_clusters,
    make_cluster_columns,
    make_window_columns,
)
from absa.models.common.crf import train_crf
from absa.models.mfe_crf.report import write_cluster_pages, write_strongest_features
from absa.nn.crfsuite import CrfSuiteModel, Features
from absa.text.annotation import Tokens
from absa.utils.settings import NameList

_WORD_EMBEDDINGS = ("word.skip-gram", "word.cbow")
_STEM_EMBEDDINGS = ("stem.skip-gram", "stem.cbow")
_WORD_POS_EMBEDDINGS = ("word-pos.skip-gram", "word-pos.cbow")
# The six models of the paper's Table 4. Each lists the embeddings whose clusters are features.
VARIANTS: dict[str, dict[str, tuple[str, ...]]] = {
    "crf3+all": {"clusters": EMBEDDINGS},
    "crf3+wp": {"clusters": _WORD_EMBEDDINGS + _WORD_POS_EMBEDDINGS},
    "crf3+stem": {"clusters": _WORD_EMBEDDINGS + _STEM_EMBEDDINGS},
    "crf3": {"clusters": _WORD_EMBEDDINGS},
    "crf2": {"clusters": ("word.skip-gram",)},
    "crf1": {"clusters": ()},
}
# The general features that are also read from the `config.window` tokens on each side.
_CONTEXT_FEATURES = ("lower", "pos", "title")


class MfeCrfConfig(ClusterConfig):
    """The parameters of `MfeCrf`. Those of the embeddings, clusters and CRF are inherited."""

    neighbours_of: NameList = ()
    """Words whose nearest neighbours in each embedding are logged to `neighbours.json`."""


def extract_general_features(tokens: Tokens) -> dict[str, Sequence[object]]:
    """Return the nine general features of section 3.2.1, each with a value for each token."""
    lower_words = [word.lower() for word in tokens.words]
    relations = tokens.dependencies
    modified_indices = {
        head for head, relation in zip(tokens.heads, relations, strict=True) if relation == "amod"
    }
    return {
        "lower": lower_words,
        "suffix2": [word[-2:] for word in lower_words],
        "suffix3": [word[-3:] for word in lower_words],
        "title": [word[0].isupper() for word in tokens.words],
        "pos": tokens.tags,
        "stem": [stem(word) for word in lower_words],
        # Dependency roles: modified by an adjective, a subject, or a direct object.
        "amod": [index in modified_indices for index in range(len(tokens))],
        "nsubj": [relation == "nsubj" for relation in relations],
        "dobj": [relation == "dobj" for relation in relations],
    }


def extract_features(
    tokens: Tokens, clusters: Mapping[str, Clusters], config: ClusterConfig
) -> Features:
    """Return the general and cluster features of each of `tokens`, including its context."""
    columns = []
    for name, values in extract_general_features(tokens).items():
        window_radius = config.window if name in _CONTEXT_FEATURES else 0
        columns += make_window_columns(name, values, window_radius)
    columns += make_cluster_columns(tokens, clusters, config)
    return list(zip(*columns, strict=True))


@dataclass(eq=False, repr=False)
class MfeCrf(ClusterCrf[MfeCrfConfig]):
    """The MFE-CRF extractor."""

    name = "mfe-crf"
    method_version = 1
    config_class = MfeCrfConfig
    variants = VARIANTS
    tuned_settings_path = Path(__file__).with_name("tuned.yaml")

    config: MfeCrfConfig
    clusters: dict[str, Clusters]
    crf: CrfSuiteModel

    @classmethod
    @override
    def fit(cls, config: MfeCrfConfig, training: TrainingContext) -> Self:
        # Steps 1 and 2: train the embeddings, and cluster them.
        clusters = fit_clusters(config, training)

        # Step 3: extract the features.
        train = make_tagged_sentences(training.train, training.annotate(cls.depth))
        examples = (
            (extract_features(sentence.tokens, clusters, config), sentence.tags)
            for sentence in train
        )

        # Step 4: train the CRF.
        return cls(config, clusters, train_crf(config, examples))

    @override
    def extract_features(self, tokens: Tokens) -> Features:
        return extract_features(tokens, self.clusters, self.config)

    @classmethod
    @override
    def read_files(cls, config: MfeCrfConfig, directory: Path) -> Self:
        return cls(config, load_clusters(directory), CrfSuiteModel.load(directory))

    @override
    def write_report(self, directory: Path, training: TrainingContext) -> None:
        train = make_tagged_sentences(training.train, training.annotate(self.depth))
        write_cluster_pages(directory / "clusters", self.clusters, train)
        write_strongest_features(directory / "strongest_features.html", self.crf, self.clusters)
        if self.config.neighbours_of:
            embeddings = self.config.get_embeddings(training.unlabelled_corpus)
            write_neighbours(directory / NEIGHBOURS_FILE, self.config.neighbours_of, embeddings)
