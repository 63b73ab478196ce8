"""The base of extractors that read a selection of BeeAE's feature columns."""

from pathlib import Path
from typing import override

from absa.models.base import Extractor, TrainingContext
from absa.models.common.column_features import (
    ColumnsConfig,
    SelectedFeatures,
    build_corpus_lexicons,
)
from absa.models.common.mask_report import write_mask_report
from absa.selection.problem import SelectionProblem
from absa.text.annotation import Depth


class ColumnExtractor[Config: ColumnsConfig](Extractor[Config]):
    """Saves and reports the columns that a subclass's `fit` selects with `fit_features`.

    Attributes:
        features: The selected columns.
        problem: The data that the columns were selected on, for the report. None after loading.
    """

    objectives = ("columns",)

    features: SelectedFeatures
    problem: SelectionProblem | None = None

    @classmethod
    @override
    def prepare(cls, config: Config, training: TrainingContext) -> None:
        training.annotate(config.depth)
        if config.uses_features:
            build_corpus_lexicons(config, training.unlabelled_corpus)

    @property
    @override
    def depth(self) -> Depth:
        return self.features.depth

    @override
    def get_refit_config(self) -> Config:
        return super().get_refit_config().with_mask(self.features.names)

    @override
    def get_model_metrics(self) -> dict[str, float]:
        return super().get_model_metrics() | {"columns": len(self.features.names)}

    @override
    def write_files(self, directory: Path) -> None:
        super().write_files(directory)
        self.features.save(directory)

    @override
    def write_report(self, directory: Path, training: TrainingContext) -> None:
        write_mask_report(
            directory, self.config.columns, self.features.names, self.problem, training.sources
        )
