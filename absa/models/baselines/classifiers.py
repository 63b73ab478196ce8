"""SVM, naive Bayes and random forest baselines, which classify each token independently.

They are fitted with scikit-learn on one-hot feature columns, and then stored as plain arrays, so
that loading needs neither pickle nor scikit-learn.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self, override

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from safetensors.numpy import load_file, save_file

from absa.data.tagging import make_tagged_sentences
from absa.features.columns import COLUMNS
from absa.features.token_table import Codes, to_one_hot
from absa.models.base import TrainingContext, Variants
from absa.models.common.column_extractor import ColumnExtractor
from absa.models.common.column_features import ColumnsConfig, SelectedFeatures, fit_features
from absa.selection.problem import SelectionProblem
from absa.text.annotation import Tokens
from absa.text.bio import OUTSIDE, Tagging
from absa.utils import progress
from absa.utils.errors import AbsaError
from absa.utils.processes import get_core_count

# The parameters of a fitted classifier, by name. "tags" has the tag of each class.
type Arrays = dict[str, NDArray[Any]]

_ARRAYS_FILE = "classifier.safetensors"
_WORD_COLUMNS = ["lower[-2]", "lower[-1]", "lower", "lower[+1]", "lower[+2]"]
_LINGUISTIC_CATEGORIES = (
    "character n-gram",
    "POS, dependency and tag",
    "POS pair",
    "head word",
    "orthographic",
    "frequent aspect",
    "semantic orientation",
    "lemma, shape, alpha and stop word",
)
# The "n-gram, analytical, and dictionary features" of the BeeAE paper's SVM (section 5.4).
_LINGUISTIC_COLUMNS = [
    *_WORD_COLUMNS,
    *(name for name, column in COLUMNS.items() if column.category in _LINGUISTIC_CATEGORIES),
    *("similar1", "similar2", "similar3"),
]


class ClassifierConfig(ColumnsConfig):
    """The parameters that all token classifiers share."""

    refit: bool = True
    """Retrain the final model on train + dev."""

    @model_validator(mode="after")
    def _reject_search_with_preset_mask(self) -> Self:
        requests_search = (
            self.selector != "fs-abc" or self.shuffle_mask or self.features.extra_columns
        )
        has_preset_mask = set(self.mask or ()) in (set(_LINGUISTIC_COLUMNS), set(_WORD_COLUMNS))
        if requests_search and has_preset_mask:
            raise ValueError(
                "This model's default `mask` fixes the columns, so `selector`, `shuffle_mask` and "
                "`features.extra_columns` would have no effect. Set mask=none to search"
            )
        return self


@dataclass(eq=False, repr=False)
class TokenClassifier[Config: ClassifierConfig](ColumnExtractor[Config]):
    """A classifier over each token's feature columns. A subclass implements `fit_arrays`.

    Attributes:
        arrays: The fitted parameters.
    """

    method_version = 1
    requirements = ("python-crfsuite", "safetensors", "scipy", "numba")

    config: Config
    features: SelectedFeatures
    arrays: Arrays
    problem: SelectionProblem | None = None

    @classmethod
    @abstractmethod
    def fit_arrays(cls, config: Config, one_hot: Any, tags: NDArray[np.int_], seed: int) -> Arrays:
        """Fit the classifier, and return the parameters that `predict_probabilities` reads.

        Args:
            config: The classifier's settings.
            one_hot: A sparse matrix of shape (tokens, codes).
            tags: The gold tag of each token.
            seed: The run's seed.
        """

    def predict_probabilities(self, codes: Codes) -> NDArray[np.floating]:
        """Return probabilities of shape (tokens, classes) for `codes` of shape (tokens, slots).

        The default is the softmax of a linear model with the arrays "weights" and "bias".
        """
        from scipy.special import softmax

        one_hot = to_one_hot(codes, self.features.column_encoder.code_count)
        return np.asarray(softmax(one_hot @ self.arrays["weights"] + self.arrays["bias"], axis=1))

    @classmethod
    @override
    def fit(cls, config: Config, training: TrainingContext) -> Self:
        train = make_tagged_sentences(training.train, training.annotate(config.depth))
        fitted = fit_features(config, training, train)
        one_hot = to_one_hot(
            np.concatenate(fitted.codes), fitted.selected.column_encoder.code_count
        )
        tags = np.concatenate([sentence.tags for sentence in train])
        class_tags = np.unique(tags)
        if len(class_tags) < 2:
            raise AbsaError(
                f"All training words have the same tag, but {cls.name} needs words both inside "
                "and outside terms. Add more labelled sentences."
            )
        with progress.track_stage("train classifier"):
            arrays = cls.fit_arrays(config, one_hot, tags, training.seed) | {"tags": class_tags}
        return cls(config, fitted.selected, arrays, fitted.problem)

    @override
    def tag(self, sentences: Sequence[Tokens]) -> list[Tagging]:
        probabilities = self.predict_probabilities(np.concatenate(self.features.encode(sentences)))
        sentence_ends = np.cumsum([len(tokens) for tokens in sentences])
        return [
            Tagging(self.arrays["tags"][rows.argmax(1)].tolist(), rows.max(1).tolist())
            for rows in np.split(probabilities, sentence_ends[:-1])
        ]

    @override
    def write_files(self, directory: Path) -> None:
        super().write_files(directory)
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        save_file(arrays, directory / _ARRAYS_FILE)

    @classmethod
    @override
    def read_files(cls, config: Config, directory: Path) -> Self:
        return cls(config, SelectedFeatures.load(directory), load_file(directory / _ARRAYS_FILE))


class SvmConfig(ClassifierConfig):
    """The parameters of `Svm`."""

    c: float = Field(default=0.1, gt=0)
    """The cost of a margin violation. Lower values regularise more."""


class Svm(TokenClassifier[SvmConfig]):
    """A one-vs-rest linear SVM. Its confidences are a softmax of the margins, not calibrated."""

    name = "svm"
    config_class = SvmConfig
    variants: ClassVar[Variants] = {"svm": {"mask": _LINGUISTIC_COLUMNS}}

    @classmethod
    @override
    def fit_arrays(
        cls, config: SvmConfig, one_hot: Any, tags: NDArray[np.int_], seed: int
    ) -> Arrays:
        from sklearn.svm import LinearSVC

        svm = LinearSVC(C=config.c, max_iter=10_000, random_state=0).fit(one_hot, tags)
        weights, bias = svm.coef_.T, svm.intercept_
        if len(bias) == 1:  # With two classes, scikit-learn scores only the second.
            weights, bias = np.hstack([-weights, weights]), np.hstack([-bias, bias])
        return {"weights": weights, "bias": bias}


class NaiveBayesConfig(ClassifierConfig):
    """The parameters of `NaiveBayes`."""

    smoothing: float = Field(default=0.3, gt=0)
    """The pseudo-count that is added to each feature count."""


class NaiveBayes(TokenClassifier[NaiveBayesConfig]):
    """Multinomial naive Bayes, by default over the words within two positions."""

    name = "naive-bayes"
    config_class = NaiveBayesConfig
    variants: ClassVar[Variants] = {"naive-bayes": {"mask": _WORD_COLUMNS}}

    @classmethod
    @override
    def fit_arrays(
        cls, config: NaiveBayesConfig, one_hot: Any, tags: NDArray[np.int_], seed: int
    ) -> Arrays:
        from sklearn.naive_bayes import MultinomialNB

        naive_bayes = MultinomialNB(alpha=config.smoothing).fit(one_hot, tags)
        return {"weights": naive_bayes.feature_log_prob_.T, "bias": naive_bayes.class_log_prior_}


class ForestConfig(ClassifierConfig):
    """The parameters of `RandomForest`."""

    trees: int = Field(default=100, ge=1, le=5000)
    """The number of trees."""
    outside_weight: float = Field(default=0.5, gt=0, le=1)
    """The weight of the votes for O. Values below 1 offset the trees' bias to the majority tag."""

    @property
    @override
    def uses_seed(self) -> bool:
        return True


class RandomForest(TokenClassifier[ForestConfig]):
    """A random forest. `absa.models.baselines.forest` describes its arrays."""

    name = "random-forest"
    config_class = ForestConfig
    variants: ClassVar[Variants] = {"random-forest": {"mask": _LINGUISTIC_COLUMNS}}

    @classmethod
    @override
    def fit_arrays(
        cls, config: ForestConfig, one_hot: Any, tags: NDArray[np.int_], seed: int
    ) -> Arrays:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(config.trees, n_jobs=get_core_count(), random_state=seed)
        trees = [estimator.tree_ for estimator in forest.fit(one_hot, tags).estimators_]
        children = [np.stack([tree.children_left, tree.children_right], 1) for tree in trees]
        return {
            "roots": np.cumsum([0, *(tree.node_count for tree in trees[:-1])]),
            "codes": np.concatenate([tree.feature for tree in trees], dtype=np.int32),
            "children": np.concatenate(children, dtype=np.int32),
            "votes": np.concatenate([tree.value[:, 0] for tree in trees], dtype=np.float32),
        }

    @override
    def predict_probabilities(self, codes: Codes) -> NDArray[np.floating]:
        from absa.models.baselines.forest import sum_forest_votes

        votes = sum_forest_votes(
            codes,
            self.features.column_encoder.code_count,
            self.arrays["roots"],
            self.arrays["codes"],
            self.arrays["children"],
            self.arrays["votes"],
        )
        votes[:, self.arrays["tags"] == OUTSIDE] *= self.config.outside_weight
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))
