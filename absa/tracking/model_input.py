"""Gets the texts from the input of a pyfunc model, and parses the scoring server's requests."""

import re
import sys
from collections.abc import Mapping
from typing import Any, TextIO

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from absa.utils.errors import AbsaError

_TEXT_COLUMN = "text"
_COLUMN_NAME = re.compile(r"\s*[\w-]+( [\w-]+)?\s*")


def get_text_column(model_input: object) -> pd.Series:
    """Return the column `text`, or the only column, with one value per input record.

    Args:
        model_input: A data frame, series, array, list of texts, list of records, dictionary of
            columns, single record or single text. The values are not validated.

    Raises:
        AbsaError: The input is not a table, or the text column is ambiguous.
    """
    try:
        frame = _make_frame(_convert_arrays(model_input))
    except (TypeError, ValueError) as error:
        raise AbsaError(
            f"Expected a list of texts or a table, but the input is neither: {error}"
        ) from None
    columns = list(frame.columns)
    if len(frame) == 0 and not columns:
        return pd.Series([], dtype=object)
    if len(columns) == 1:
        return frame.iloc[:, 0]
    if columns.count(_TEXT_COLUMN) == 1:
        return frame[_TEXT_COLUMN]
    raise AbsaError(
        f'Expected one column named "{_TEXT_COLUMN}", or a single column, but the columns are '
        f'{columns}. Name the column with the texts "{_TEXT_COLUMN}".'
    )


def install_request_parsers() -> None:
    """Replace two parsers of MLflow's scoring server, if this process is that server.

    They alter the input before the model receives it, and no signature prevents that. The CSV
    parser skips blank lines, reads "NA" as null and "007" as 7, and drops the text before an
    unquoted comma. The parser of `inputs` and `instances` converts numbers to strings.
    """
    if "mlflow.pyfunc.scoring_server.app" in sys.modules:
        server: Any = sys.modules["mlflow.pyfunc.scoring_server"]
        server.parse_csv_input = _parse_csv
        server.parse_tf_serving_input = _parse_json_inputs


def _parse_csv(csv_input: TextIO, schema: object = None) -> pd.DataFrame:
    try:
        rows = pd.read_csv(
            csv_input, header=None, dtype=str, na_filter=False, skip_blank_lines=False
        )
    except ValueError as error:
        raise MlflowException.invalid_parameter_value(
            f"Invalid CSV: {str(error).strip()}. Start with a header line, and quote texts that "
            "contain a comma."
        ) from None
    header = rows.iloc[0].tolist()
    if len(header) == 1 and not _COLUMN_NAME.fullmatch(header[0]):
        raise MlflowException.invalid_parameter_value(
            f"CSV line 1: expected a column name of one or two words, but found {header[0]!r:.60}. "
            f'Start with the header line "{_TEXT_COLUMN}".'
        )
    return rows.iloc[1:].set_axis(header, axis="columns")


def _parse_json_inputs(request: Mapping[str, object], schema: object = None) -> object:
    (model_input,) = request.values()  # The server has checked that there is one input key.
    return model_input


def _make_frame(model_input: Any) -> pd.DataFrame:
    if isinstance(model_input, pd.DataFrame | pd.Series):
        return pd.DataFrame(model_input)
    if isinstance(model_input, Mapping):
        if any(map(pd.api.types.is_list_like, model_input.values())):
            return pd.DataFrame(model_input, dtype=object)
        return pd.DataFrame([model_input], dtype=object)
    records = list(model_input) if pd.api.types.is_list_like(model_input) else [model_input]
    are_mappings = all(isinstance(record, Mapping) for record in records)
    if are_mappings or all(isinstance(record, list | tuple) for record in records):
        return pd.DataFrame(records, dtype=object)
    return pd.Series(records, dtype=object).to_frame()


def _convert_arrays(value: Any) -> Any:
    """Convert NumPy arrays, which MLflow's parsers put at any depth, to Python values."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _convert_arrays(item) for key, item in value.items()}
    return list(map(_convert_arrays, value)) if isinstance(value, list) else value
