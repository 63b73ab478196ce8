"""Plain text with one review per line."""

from absa.data.formats.invalid_records import MissingLabelsError, ReadResults, try_parse
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.source import Source, check_decoded, skip_blank_lines
from absa.data.sentence import Sentence, check_text_length
from absa.utils.errors import AbsaError


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return True, because plain text is the fallback when no other format matches."""
    return True


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Yield one record per non-blank line.

    Raises:
        MissingLabelsError: `read_options` requires labels.
        AbsaError: `read_options` selects a column other than the only one.
    """
    if read_options.labelled and source.head:
        raise MissingLabelsError(
            f"{source.name}: {source.head[0][:40]!r} is not the start of a labelled format. In "
            'JSON Lines, each line is like {"text": "The soup was hot.", "aspects": []}.'
        )
    if read_options.column not in (None, "1", "text"):
        raise AbsaError(
            f'{source.name}: there is no column "{read_options.column}" in this plain text.'
        )
    lines = skip_blank_lines(source.read_raw_lines())
    for record_number, (line_number, line) in enumerate(lines, start=1):
        yield try_parse(source.format_location(line_number), _parse_line, line, record_number)


def _parse_line(line: str, record_number: int) -> Sentence:
    check_decoded(line)
    text = line.rstrip("\r\n")
    check_text_length(text)
    return Sentence(str(record_number), text)
