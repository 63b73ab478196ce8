"""The input of feature selection, and the array types that the selectors share."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from absa.features.token_table import Codes, TokenTable

# One flag per feature column: true if it is selected. A matrix holds one mask per row.
type Mask = NDArray[np.bool_]
type Tags = NDArray[np.int8]
type Vector = NDArray[np.float64]


@dataclass(frozen=True)
class SelectionProblem:
    """The training data on which masks are cross-validated.

    Attributes:
        table: The codes of all candidate columns for each token.
        tags: The gold BIO tag of each token.
        folds: The cross-validation fold of each sentence.
    """

    table: TokenTable
    tags: Tags
    folds: Codes

    @cached_property
    def fingerprint(self) -> str:
        """The SHA-256 digest of all arrays, for use in cache keys."""
        table = self.table
        arrays = (table.codes, table.slot_columns, table.sentence_bounds, self.tags, self.folds)
        digest = hashlib.sha256()
        for array in arrays:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()
