"""The options for reading a file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Settings that cannot always be inferred from a file's content.

    Attributes:
        labelled: Whether labels are required. If False, they are ignored.
        column: The name or the 1-based number of the text column. None detects the column.
        sheet: The title of a workbook's sheet. None selects the only non-empty sheet.
        labels: The span labels that mark aspects. If empty, the file may have only one label.
        keep_repeats: In a table with one row per term, whether to keep identical texts with
            different ids as separate reviews, so that each of them is counted.
        encoding: The text encoding. None detects it.
        offset_unit: The unit of an annotation tool's offsets. None infers it for each record.
        skip_invalid: Whether to skip invalid records instead of raising an error.
    """

    labelled: bool = True
    column: str | None = None
    sheet: str | None = None
    labels: tuple[str, ...] = ()
    keep_repeats: bool = False
    encoding: str | None = None
    offset_unit: str | None = None
    skip_invalid: bool = False
