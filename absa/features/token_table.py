"""Integer encoding of feature columns: the input of the selectors, XGBoost and the networks.

A column occupies one slot per token, or several if it has multiple values, as n-grams do. A slot
holds a code: an integer that identifies both the column and the value.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from absa.features.columns import Attribute, Column, Lexicons, get_column
from absa.text.annotation import Tokens

# The code in a slot that a multi-valued column does not fill.
EMPTY_SLOT = 0

# Value IDs count from 0 within each column. The first two are reserved.
_RARE_VALUE_ID = 0
_OUTSIDE_SENTENCE_ID = 1
_RESERVED_ID_COUNT = 2
_NO_VALUE_ID = -1

type Codes = NDArray[np.int32]


@dataclass(frozen=True)
class TokenTable:
    """The encoded features of the tokens of several sentences.

    Attributes:
        codes: A (tokens, slots) matrix.
        slot_columns: For each slot, the index of its column.
        sentence_bounds: The first row of each sentence, followed by the total number of rows.
        code_count: The number of possible codes, including `EMPTY_SLOT`.
    """

    codes: Codes
    slot_columns: Codes
    sentence_bounds: Codes
    code_count: int

    @property
    def column_count(self) -> int:
        """The number of feature columns."""
        return len(np.unique(self.slot_columns))

    def split_by_sentence(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Split `rows`, any array with one row per token, into one view per sentence."""
        return [rows[start:end] for start, end in pairwise(self.sentence_bounds)]

    def get_slot_indices(self, mask: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Return the indices of the slots of the columns for which `mask` is true."""
        return np.flatnonzero(mask[self.slot_columns])


class ColumnEncoder:
    """Maps the values of feature columns to codes. A column's rare values share one code.

    Args:
        names: The columns to encode.
        vocabularies: The values that have a code of their own, by attribute name. Attributes that
            no column uses are ignored.

    Attributes:
        columns: The columns, in the order of `names`.
        vocabularies: The vocabularies of these columns' attributes.
        code_count: The number of possible codes, including `EMPTY_SLOT`.
        slot_columns: For each slot, the index of its column.

    Raises:
        AbsaError: A name is not a known column.
    """

    def __init__(self, names: Sequence[str], vocabularies: Mapping[str, Sequence[Any]]) -> None:
        self.columns = [get_column(name) for name in names]
        self.vocabularies = {
            attribute.name: vocabularies[attribute.name]
            for attribute in _get_unique_attributes(self.columns)
        }
        self._value_ids = {
            name: {value: value_id for value_id, value in enumerate(values, _RESERVED_ID_COUNT)}
            for name, values in self.vocabularies.items()
        }
        self._first_codes = []
        self.code_count = EMPTY_SLOT + 1
        for column in self.columns:
            self._first_codes.append(self.code_count)
            self.code_count += _RESERVED_ID_COUNT + len(self.vocabularies[column.attribute.name])
        slot_counts = [column.attribute.slot_count for column in self.columns]
        self.slot_columns = np.repeat(np.arange(len(slot_counts), dtype=np.int32), slot_counts)

    @classmethod
    def fit(
        cls,
        names: Sequence[str],
        sentences: Sequence[Tokens],
        lexicons: Sequence[Lexicons],
        min_count: int,
    ) -> Self:
        """Build an encoder whose vocabularies come from training sentences.

        Args:
            names: The columns to encode.
            sentences: The training sentences.
            lexicons: The lexicons for each sentence, which differ between folds.
            min_count: The number of occurrences that gives a value a code of its own.
        """
        vocabularies = {}
        for attribute in _get_unique_attributes([get_column(name) for name in names]):
            values = _iter_token_values(attribute, sentences, lexicons)
            counts = Counter(chain.from_iterable(values) if attribute.slot_count > 1 else values)
            vocabularies[attribute.name] = [
                value for value, count in counts.items() if count >= min_count
            ]
        return cls(names, vocabularies)

    def encode(self, sentences: Sequence[Tokens], lexicons: Sequence[Lexicons]) -> TokenTable:
        """Return the table for `sentences`, using the corresponding item of `lexicons` for each."""
        lengths = [len(tokens) for tokens in sentences]
        sentence_indices = np.repeat(np.arange(len(lengths)), lengths)
        rows = np.arange(len(sentence_indices))
        ids_by_attribute = {
            attribute: self._to_value_ids(
                attribute, _iter_token_values(attribute, sentences, lexicons)
            )
            for attribute in _get_unique_attributes(self.columns)
        }
        codes = np.empty((len(rows), len(self.slot_columns)), np.int32)
        for column_index, column in enumerate(self.columns):
            shifted_rows = rows + column.offset
            source_rows = shifted_rows.clip(0, len(rows) - 1)
            is_in_table = source_rows == shifted_rows
            is_in_sentence = is_in_table & (sentence_indices[source_rows] == sentence_indices)
            source_ids = ids_by_attribute[column.attribute][source_rows]
            value_ids = np.where(is_in_sentence[:, None], source_ids, _OUTSIDE_SENTENCE_ID)
            codes[:, self.slot_columns == column_index] = np.where(
                value_ids == _NO_VALUE_ID, EMPTY_SLOT, self._first_codes[column_index] + value_ids
            )
        sentence_bounds = np.cumsum([0, *lengths], dtype=np.int32)
        return TokenTable(codes, self.slot_columns, sentence_bounds, self.code_count)

    def _to_value_ids(self, attribute: Attribute, token_values: Iterator[Any]) -> Codes:
        """Return a (tokens, slots) matrix of value IDs, padded with `_NO_VALUE_ID`."""
        id_by_value, slot_count = self._value_ids[attribute.name], attribute.slot_count
        if slot_count == 1:
            ids = [id_by_value.get(value, _RARE_VALUE_ID) for value in token_values]
        else:
            ids = []
            for values in token_values:
                ids += [id_by_value.get(value, _RARE_VALUE_ID) for value in values[:slot_count]]
                ids += [_NO_VALUE_ID] * (slot_count - len(values))
        return np.array(ids, np.int32).reshape(-1, slot_count)


def to_one_hot(codes: Codes, code_count: int) -> Any:
    """Return a sparse (tokens, `code_count`) matrix with a 1 for each code in a row of `codes`."""
    from scipy.sparse import csr_matrix

    rows, slots = np.nonzero(codes != EMPTY_SLOT)
    ones = np.ones(len(rows), np.float32)
    counts = csr_matrix((ones, (rows, codes[rows, slots])), (len(codes), code_count))
    return counts.sign()  # A word can contain the same n-gram twice.


def _get_unique_attributes(columns: Sequence[Column]) -> list[Attribute]:
    return list(dict.fromkeys(column.attribute for column in columns))


def _iter_token_values(
    attribute: Attribute, sentences: Sequence[Tokens], lexicons: Sequence[Lexicons]
) -> Iterator[Any]:
    return chain.from_iterable(map(attribute.compute_values, sentences, lexicons, strict=True))
