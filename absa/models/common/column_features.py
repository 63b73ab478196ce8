"""The parameters, construction and selection of BeeAE's feature columns.

A column is one of the 102 linguistic features of section 3.2 of the BeeAE paper, or one that a
plugin adds. A mask is a subset of the columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, override

import numpy as np
from pydantic import Field, field_validator, model_validator

from absa.data.corpus import Corpus
from absa.data.tagging import TaggedSentence, fit_out_of_fold
from absa.features import orientation, similarity
from absa.features.columns import COLUMNS, Column, Lexicons, find_frequent_aspect_words, get_column
from absa.features.embeddings import Embedding, EmbeddingSettings
from absa.features.token_table import Codes, ColumnEncoder
from absa.files import read_json, write_json
from absa.models.base import PAIRED_RUN, Dependency, ModelConfig, TrainingContext
from absa.selection.mask_file import MASK_FILE
from absa.selection.problem import SelectionProblem
from absa.selection.search import select_columns
from absa.selection.selectors import SELECTOR_FINGERPRINTS, SELECTORS
from absa.selection.settings import ColonySettings, FitnessSettings
from absa.text.annotation import Depth, Tokens
from absa.utils import progress
from absa.utils.errors import AbsaError, make_unknown_name_error
from absa.utils.settings import NameList, Settings

# The values of `selector` that run no search.
_FIXED_SELECTORS = ("all", "none")
_FEATURES_FILE = "features.json"


class FeatureSettings(Settings):
    """The resources and thresholds from which the columns are computed."""

    word_vectors: str = "spacy"
    """Source of similar words: `spacy`, `corpus` (MFE-CRF's Skip-Gram) or a GloVe file's path."""
    positive_words: str | None = None
    """A file with one word per line, for semantic orientation. Unset: built-in seed words."""
    negative_words: str | None = None
    """Like `positive_words`, for the negative words."""
    frequent_aspect_count: int = Field(default=3, ge=1)
    """The minimum number of occurrences in training terms that makes a word a frequent aspect."""
    min_count: int = Field(default=2, ge=1)
    """Feature values with fewer occurrences in training share one code."""
    extra_columns: NameList = ()
    """The names of plugin columns to add to the 102 built-in candidates."""


class ColumnsConfig(ModelConfig):
    """The parameters of a model that reads selected feature columns."""

    selector: str = "fs-abc"
    """How columns are selected: `fs-abc`, `abc`, `pso`, `xgboost`, `random`, `all` or `none`."""
    mask: tuple[str, ...] | None = None
    """Columns to use instead of a search: a run's id, a `mask.json` file, or column names."""
    shuffle_mask: bool = False
    """A control: use random columns, as many as the same run without this setting selected."""
    features: FeatureSettings = FeatureSettings()
    colony: ColonySettings = ColonySettings()
    fitness: FitnessSettings = FitnessSettings()

    @field_validator("selector")
    @classmethod
    def _validate_selector(cls, name: str) -> str:
        valid_names = (*SELECTORS, *_FIXED_SELECTORS)
        if name not in valid_names:
            raise make_unknown_name_error("selector", name, valid_names)
        return name

    @field_validator("mask")
    @classmethod
    def _validate_and_sort_mask(cls, mask: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if mask is None:
            return None
        names = {get_column(name).name for name in mask}
        built_in_names = [name for name in COLUMNS if name in names]
        return (*built_in_names, *sorted(names.difference(COLUMNS)))

    @model_validator(mode="after")
    def _check_mask_conflicts(self) -> Self:
        if not self.mask:
            return self
        if self.selector in _FIXED_SELECTORS:
            raise ValueError(
                f'selector = "{self.selector}" fixes the columns, so `mask` can\'t be set. '
                "Remove `mask`, or choose another variant or selector"
            )
        if missing_names := set(self.mask) - {column.name for column in self.columns}:
            raise ValueError(
                f'`mask` has the plugin column "{min(missing_names)}". '
                "Add it to features.extra_columns"
            )
        return self

    @property
    def columns(self) -> list[Column]:
        """The candidate columns: the built-in ones, followed by `features.extra_columns`."""
        names = dict.fromkeys([*COLUMNS, *self.features.extra_columns])
        return [get_column(name) for name in names]

    @property
    def depth(self) -> Depth:
        """The annotation that training needs."""
        return Depth.FULL if self.uses_features else Depth.WORDS

    @property
    def uses_features(self) -> bool:
        """Whether any column can be selected."""
        return self.selector != "none" and self.mask != ()

    @property
    def runs_search(self) -> bool:
        """Whether the columns are found by a search, rather than fixed by the config."""
        return self.selector not in _FIXED_SELECTORS and self.mask is None

    @property
    @override
    def uses_corpus(self) -> bool:
        return self.uses_features

    @property
    @override
    def uses_seed(self) -> bool:
        return self.runs_search

    @override
    def get_input_files(self) -> dict[str, Path]:
        settings = self.features
        is_glove = settings.word_vectors not in ("spacy", "corpus")
        paths = {
            "features.word_vectors": settings.word_vectors if is_glove else None,
            "features.positive_words": settings.positive_words,
            "features.negative_words": settings.negative_words,
        }
        return {key: Path(path).expanduser() for key, path in paths.items() if path}

    @override
    def get_plugin_fingerprints(self) -> dict[str, str]:
        fingerprints = {
            f"column {column.name}": column.source_fingerprint
            for column in self.columns
            if column.source_fingerprint
        }
        if self.mask is None and self.selector in SELECTOR_FINGERPRINTS:
            fingerprints["selector"] = SELECTOR_FINGERPRINTS[self.selector]
        return super().get_plugin_fingerprints() | fingerprints

    @override
    def get_dependencies(self, seed: int) -> dict[str, Dependency]:
        """Return the paired run of a `shuffle_mask` control with this `seed`.

        Raises:
            AbsaError: If `shuffle_mask` is set but no search runs. This is not a validator,
                because the config of a refit has both `shuffle_mask` and the drawn `mask`.
        """
        if not self.shuffle_mask:
            return {}
        if not self.runs_search:
            setting = "`mask`" if self.mask is not None else f'selector = "{self.selector}"'
            raise AbsaError(
                f"shuffle_mask = true is a control for a search, but {setting} fixes the "
                "columns. Remove one of the two settings."
            )
        return {PAIRED_RUN: Dependency(None, {"shuffle_mask": False}, seed, MASK_FILE)}

    def with_mask(self, column_names: Sequence[str]) -> Self:
        """Return a config that uses `column_names` instead of running the search again."""
        if self.selector in _FIXED_SELECTORS:
            return self
        return self.with_values({"mask": column_names})


@dataclass(frozen=True)
class SelectedFeatures:
    """The selected columns, with the state that computes them for new sentences.

    Attributes:
        column_encoder: Maps the columns' values to integer codes.
        lexicons: The word lists that some columns look words up in.
    """

    column_encoder: ColumnEncoder
    lexicons: Lexicons

    @property
    def names(self) -> list[str]:
        """The names of the selected columns."""
        return [column.name for column in self.column_encoder.columns]

    @property
    def depth(self) -> Depth:
        """The annotation that `encode` needs."""
        return Depth.FULL if self.names else Depth.WORDS

    def encode(self, sentences: Sequence[Tokens]) -> list[Codes]:
        """Return the codes of each of `sentences`, of shape (tokens, slots)."""
        table = self.column_encoder.encode(sentences, [self.lexicons] * len(sentences))
        return table.split_by_sentence(table.codes)

    def save(self, directory: Path) -> None:
        """Write the column names, vocabularies and lexicons to `directory`."""
        content = [self.names, self.column_encoder.vocabularies, self.lexicons.to_json()]
        write_json(directory / _FEATURES_FILE, content)

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read the features that `save` wrote to `directory`."""
        names, vocabularies, lexicons = read_json(directory / _FEATURES_FILE)
        return cls(ColumnEncoder(names, vocabularies), Lexicons.from_json(lexicons))


@dataclass(frozen=True)
class FittedFeatures:
    """The result of `fit_features`.

    Attributes:
        selected: The selected columns, for encoding new sentences.
        codes: The codes of each training sentence. Train on these and not on `selected.encode`:
            their frequent-aspect lists were built out of fold, so they don't leak the labels.
        problem: All candidate columns with the tags and folds, or None if no features are used.
    """

    selected: SelectedFeatures
    codes: list[Codes]
    problem: SelectionProblem | None = None


def fit_features(
    config: ColumnsConfig, training: TrainingContext, tagged_sentences: Sequence[TaggedSentence]
) -> FittedFeatures:
    """Compute all candidate columns for the training sentences, and select a subset.

    Args:
        config: The candidates, the selector and its settings.
        training: Provides the corpus, the seed and the paired run's mask.
        tagged_sentences: The training sentences, annotated to `config.depth`.
    """
    sentences = [sentence.tokens for sentence in tagged_sentences]
    if not config.uses_features:
        no_features = SelectedFeatures(ColumnEncoder([], {}), Lexicons())
        return FittedFeatures(no_features, no_features.encode(sentences))

    corpus_lexicons = build_corpus_lexicons(config, training.unlabelled_corpus)

    def fit_lexicons(labelled_sentences: Sequence[TaggedSentence]) -> Lexicons:
        min_count = config.features.frequent_aspect_count
        words = find_frequent_aspect_words(labelled_sentences, min_count)
        return replace(corpus_lexicons, frequent_aspects=words)

    with progress.track_stage("build features"):
        folds, lexicons = fit_out_of_fold(tagged_sentences, config.fitness.folds, fit_lexicons)
        names = [column.name for column in config.columns]
        full_encoder = ColumnEncoder.fit(names, sentences, lexicons, config.features.min_count)
        tags = np.concatenate([sentence.tags for sentence in tagged_sentences]).astype(np.int8)
        problem = SelectionProblem(
            full_encoder.encode(sentences, lexicons), tags, np.array(folds, np.int32)
        )

    selected_names = _select_column_names(config, problem, training)
    column_encoder = ColumnEncoder(selected_names, full_encoder.vocabularies)
    table = column_encoder.encode(sentences, lexicons)
    selected = SelectedFeatures(column_encoder, fit_lexicons(tagged_sentences))
    return FittedFeatures(selected, table.split_by_sentence(table.codes), problem)


def build_corpus_lexicons(config: ColumnsConfig, corpus: Corpus) -> Lexicons:
    """Return the lexicons that need no labels: similar words, and orientations in `corpus`."""
    files = config.get_input_files()
    positive_path = files.get("features.positive_words")
    negative_path = files.get("features.negative_words")
    positive_words = (
        orientation.read_lexicon(positive_path) if positive_path else orientation.POSITIVE_SEEDS
    )
    negative_words = (
        orientation.read_lexicon(negative_path) if negative_path else orientation.NEGATIVE_SEEDS
    )
    if config.features.word_vectors == "spacy":
        similar_words = similarity.load_from_spacy()
    elif config.features.word_vectors == "corpus":
        skip_gram = Embedding("word.skip-gram", corpus, EmbeddingSettings(), seed=0)
        similar_words = similarity.load_from_embedding(skip_gram)
    else:
        similar_words = similarity.load_from_glove(files["features.word_vectors"])
    return Lexicons(
        similar_words=similar_words,
        orientations=orientation.compute_orientations(corpus, positive_words, negative_words),
    )


def _select_column_names(
    config: ColumnsConfig, problem: SelectionProblem, training: TrainingContext
) -> Sequence[str]:
    if config.mask is not None:
        return config.mask
    names = [column.name for column in config.columns]
    if config.selector == "all":
        return names
    seed = training.seed
    if training.paired_mask is not None:
        mask = np.isin(names, training.paired_mask)
    else:
        mask = select_columns(problem, config.selector, config.colony, config.fitness, seed)
    if config.shuffle_mask:
        mask = np.random.default_rng(seed).permutation(mask)
    return [name for name, is_selected in zip(names, mask, strict=True) if is_selected]
