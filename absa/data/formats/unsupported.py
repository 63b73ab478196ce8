"""Known formats that have no reader, and would otherwise be read as plain text."""

import re

from absa.data.formats.invalid_records import ReadResults
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.table_header import is_header_line
from absa.data.formats.source import Source
from absa.utils.errors import AbsaError

_SIGNATURES = {
    b"{\\rtf": "an RTF document",
    b"%PDF-": "a PDF document",
    b"\xd0\xcf\x11\xe0": "an .xls, .doc or password-protected Office file",
}
_SAVE_HINT = "Save it as plain text, CSV or xlsx."
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1a]")
# In random bytes, the ratio is 0.08.
_MAX_CONTROL_RATIO = 0.04
_WRAPPED_JSON = re.compile(r"(```|//).*\n\s*[\[{]")
_HU_LIU_LINE = re.compile(r'\[t\]|##(?!#)|[^#"]*\]\s*##(?!#)')
_HU_LIU_LABEL = re.compile(r"\[[+-]\d\]")


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return whether `source` has a format that must be rejected."""
    return _describe_format(source, read_options) is not None


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Raise an `AbsaError` that names the format."""
    raise AbsaError(f"{source.name}: this is {_describe_format(source, read_options)}")


def _describe_format(source: Source, read_options: ReadOptions) -> str | None:
    """Return the name of the unsupported format and a fix, or None for any other format."""
    for signature, format_name in _SIGNATURES.items():
        if source.starts_with(signature):
            return f"{format_name}. {_SAVE_HINT}"
    sample = "".join(source.head)
    if len(_CONTROL_CHARACTER.findall(sample)) > max(_MAX_CONTROL_RATIO * len(sample), 3):
        return f"binary data, or UTF-16 that needs --encoding utf-16-le. {_SAVE_HINT}"
    if _WRAPPED_JSON.match("\n".join(source.head[:2])):
        return f"JSON after the line {source.head[0][:40]!r}. Remove the comment or code fence."
    if _is_hu_liu(source.head, read_options.column):
        return (
            'the Hu and Liu format ("term[+2]##sentence"), which has no offsets and whose terms '
            'need not occur in the sentence. Convert it to a table with columns "text" and "term".'
        )
    return None


def _is_hu_liu(lines: list[str], column: str | None) -> bool:
    matches = [bool(_HU_LIU_LINE.match(line)) for line in lines]
    if sum(matches) <= len(matches) / 2 or not _HU_LIU_LABEL.search("".join(lines)):
        return False
    return matches[0] or not is_header_line(lines[0], column)
