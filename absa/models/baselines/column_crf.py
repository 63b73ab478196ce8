"""A CRF on selected feature columns: a baseline, and a fast proxy for BeeAE that needs no BERT."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self, override

from absa.data.tagging import make_tagged_sentences
from absa.models.base import TrainingContext, Variants
from absa.models.common.column_extractor import ColumnExtractor
from absa.models.common.column_features import ColumnsConfig, SelectedFeatures, fit_features
from absa.models.common.crf import CrfConfig, train_crf
from absa.nn.crfsuite import CrfSuiteModel
from absa.selection.fitness import to_crfsuite_features
from absa.selection.problem import SelectionProblem
from absa.text.annotation import Tokens
from absa.text.bio import Tagging


class ColumnCrfConfig(CrfConfig, ColumnsConfig):
    """The parameters of `ColumnCrf`: those of the CRF and of the feature selection."""


@dataclass(eq=False, repr=False)
class ColumnCrf(ColumnExtractor[ColumnCrfConfig]):
    """A linear-chain CRF whose features are the codes of the selected columns."""

    name = "crf"
    method_version = 1
    config_class = ColumnCrfConfig
    variants: ClassVar[Variants] = {name: {"selector": name} for name in ("all", "fs-abc", "abc")}
    requirements = ("python-crfsuite",)

    config: ColumnCrfConfig
    features: SelectedFeatures
    crf: CrfSuiteModel
    problem: SelectionProblem | None = None

    @classmethod
    @override
    def fit(cls, config: ColumnCrfConfig, training: TrainingContext) -> Self:
        train = make_tagged_sentences(training.train, training.annotate(config.depth))
        fitted = fit_features(config, training, train)
        examples = (
            (to_crfsuite_features(codes), sentence.tags)
            for codes, sentence in zip(fitted.codes, train, strict=True)
        )
        return cls(config, fitted.selected, train_crf(config, examples), fitted.problem)

    @override
    def tag(self, sentences: Sequence[Tokens]) -> list[Tagging]:
        return [
            self.crf.tag(to_crfsuite_features(codes), self.config.term_threshold)
            for codes in self.features.encode(sentences)
        ]

    @override
    def write_files(self, directory: Path) -> None:
        super().write_files(directory)
        self.crf.save(directory)

    @classmethod
    @override
    def read_files(cls, config: ColumnCrfConfig, directory: Path) -> Self:
        return cls(config, SelectedFeatures.load(directory), CrfSuiteModel.load(directory))


class SwarmCrf(ColumnCrf):
    """The PSO baseline: a CRF on the columns that particle swarm optimisation selects."""

    name = "pso"
    variants: ClassVar[Variants] = {"pso": {"selector": "pso"}}
