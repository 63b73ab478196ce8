"""Invalid records: their error types, and how they are reported or skipped."""

from collections.abc import Callable, Iterable, Iterator

from absa.data.sentence import Sentence
from absa.utils import progress
from absa.utils.errors import AbsaError

# A reader yields the error of an invalid record instead of raising it, so that reading continues.
type ReadResults = Iterator[Sentence | AbsaError]

_MAX_LISTED_ERRORS = 20


class MissingTextError(AbsaError):
    """A record has no text field."""


class MissingLabelsError(AbsaError):
    """Labels are required, but a file or a record has none."""


class TruncatedReadError(AbsaError):
    """Reading stopped before the end of the file, so an unknown number of records is missing."""


def try_parse[*Args](
    location: str, parse: Callable[[*Args], Sentence], *args: *Args
) -> Sentence | AbsaError:
    """Return `parse(*args)`, or the `AbsaError` that it raises, prefixed with `location`."""
    try:
        return parse(*args)
    except AbsaError as error:
        return type(error)(f"{location}: {error}")


def filter_valid_records(
    file_name: str, records: Iterable[Sentence | AbsaError], skip_invalid: bool
) -> Iterator[Sentence]:
    """Yield the valid records, then report the invalid ones.

    Args:
        file_name: The name of the file, for messages.
        records: The output of a reader.
        skip_invalid: Whether to report invalid records in a note instead of an error.

    Raises:
        AbsaError: A record is invalid. With `skip_invalid`, only if no record is valid or the
            file could not be read to its end.
    """
    messages: list[str] = []
    valid_count = invalid_count = 0
    for record in records:
        if isinstance(record, TruncatedReadError):
            raise record
        if isinstance(record, AbsaError):
            invalid_count += 1
            if invalid_count <= _MAX_LISTED_ERRORS:
                messages.append(str(record))
        else:
            valid_count += 1
            yield record
    if not invalid_count:
        return
    if invalid_count > len(messages):
        messages.append(f"and {invalid_count - len(messages):,} more.")
    counts = f"{invalid_count:,} of {invalid_count + valid_count:,} records"
    details = "".join(f"\n  {message}" for message in messages)
    if valid_count and skip_invalid:
        progress.report_note(
            "invalid records", f"{file_name}: skipped {counts} as invalid:{details}"
        )
        return
    if valid_count:
        details += (
            "\nCorrect them, or pass --skip-invalid to `absa data add` or `absa data convert`."
        )
    raise AbsaError(f"{file_name}: {counts} are invalid:{details}")
