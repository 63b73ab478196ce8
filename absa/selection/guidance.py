"""The importance of each feature column according to XGBoost (BeeAE, equations 2-5)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from absa.cache import CacheEntry
from absa.features.token_table import EMPTY_SLOT, to_one_hot
from absa.selection.problem import SelectionProblem, Vector
from absa.text.bio import TAGS
from absa.utils import progress

_BOOSTING_ROUNDS = 30
# Rarer codes are dropped: trees seldom split on them, and they would take most of the time.
_MIN_CODE_OCCURRENCES = 10
_XGBOOST_PARAMETERS = {
    "objective": "multi:softprob",
    "num_class": len(TAGS),
    "nthread": 1,  # Makes the summation order the same on every machine.
    "max_bin": 2,  # The inputs are binary, so no quantiles are needed.
}


@dataclass(frozen=True)
class ColumnScores:
    """How XGBoost's trees use each column when they predict the tags (equations 4-5).

    Attributes:
        gain: Per column, the total gain of the splits on it.
        splits: Per column, the number of splits on it.
    """

    gain: Vector
    splits: Vector

    @classmethod
    def compute(cls, problem: SelectionProblem) -> Self:
        """Train XGBoost on `problem` and return the scores, or read them from the cache."""
        entry = CacheEntry("xgboost", 1, problem.fingerprint)
        gain, splits = entry.get_or_compute(lambda: _compute_importances(problem))
        return cls(np.array(gain), np.array(splits))

    @property
    def feature_score(self) -> Vector:
        """The paper's fs: the split counts, scaled to [0, 1)."""
        return self.splits / float(self.splits.max() + 1)

    @property
    def gain_rank(self) -> Vector:
        """The rank of each gain, from -1 (lowest) to 1 (highest). Ties have the same rank."""
        signs = np.sign(self.gain[:, None] - self.gain[None, :])
        return np.asarray(signs.sum(axis=1) / max(len(self.gain) - 1, 1))


def _compute_importances(problem: SelectionProblem) -> list[list[float]]:
    """Train on one-hot codes (equations 2-3), and return [gain, splits], summed per column."""
    import xgboost

    table = problem.table
    code_occurrences = np.bincount(table.codes.ravel(), minlength=table.code_count)
    is_frequent = code_occurrences >= _MIN_CODE_OCCURRENCES
    is_frequent[EMPTY_SLOT] = False
    if not is_frequent.any():
        return [[0.0] * table.column_count] * 2
    one_hot = to_one_hot(table.codes, table.code_count)[:, is_frequent]
    column_by_code = np.zeros(table.code_count, np.intp)
    column_by_code[table.codes] = table.slot_columns
    column_by_input = column_by_code[is_frequent]
    with progress.track_stage("xgboost"):
        training_data = xgboost.DMatrix(one_hot, problem.tags)
        booster = xgboost.train(_XGBOOST_PARAMETERS, training_data, _BOOSTING_ROUNDS)
    importances = []
    for importance_type in ("total_gain", "weight"):
        column_totals = np.zeros(table.column_count)
        for input_name, score in booster.get_score(importance_type=importance_type).items():
            column_totals[column_by_input[int(input_name.removeprefix("f"))]] += score
        importances.append(column_totals.tolist())
    return importances
