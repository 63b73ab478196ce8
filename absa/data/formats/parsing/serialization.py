"""Conversion between sentences, JSON values, and the text that CSV and XML can store."""

import json
import re
from collections.abc import Iterable
from datetime import date, time
from typing import Any

from absa.data.formats.parsing.field_lookup import RawRecord
from absa.data.sentence import Sentence, Span
from absa.utils.errors import AbsaError

MAX_NESTING_DEPTH = 100
# The CSV column that lists the terms for human readers.
TERMS_COLUMN = "terms"
# The CSV column that holds a text as JSON, if the text has unwritable characters.
EXACT_TEXT_COLUMN = "exact_text"

# Characters that XML or a spreadsheet cannot store.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufeff\ufffe\uffff]")
_TOO_DEEP_MESSAGE = f"the JSON is nested too deeply. The limit is {MAX_NESTING_DEPTH} levels."


def serialize_sentence(sentence: Sentence) -> RawRecord:
    """Return `sentence` as a record of the native format."""
    record: RawRecord = {
        "id": sentence.id,
        "text": sentence.text,
        "aspects": [span.to_dict() for span in sentence.aspects],
    }
    if sentence.review is not None:
        record["review_id"] = sentence.review
    record.update(sentence.other_fields)
    return record


def deserialize_sentence(record: RawRecord) -> Sentence:
    """Return the sentence that `serialize_sentence` converted to `record`, without validation."""
    fields = dict(record)
    return Sentence(
        id=fields.pop("id"),
        text=fields.pop("text"),
        aspects=tuple(Span(**span) for span in fields.pop("aspects")),
        review=fields.pop("review_id", None),
        other_fields=fields,
    )


def format_cell(value: object) -> str:
    """Return a string for a cell `value` that has no JSON type, such as a date or bytes."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.isoformat() if isinstance(value, date | time) else str(value)


def replace_unwritable(text: str) -> str:
    """Replace each character that XML or a spreadsheet cannot store by a space, keeping offsets."""
    return _UNWRITABLE.sub(" ", text)


def restore_text(written_text: str, exact_text: object) -> str:
    """Undo `replace_unwritable`: return `exact_text`, unless `written_text` has been edited."""
    if isinstance(exact_text, str) and replace_unwritable(exact_text) == written_text:
        return exact_text
    return written_text


def join_terms(terms: Iterable[str]) -> str:
    """Return `terms` as a cell of `TERMS_COLUMN`."""
    return replace_unwritable("; ".join(terms))


def parse_json(text: str, hint: str = "") -> Any:
    """Parse `text` as JSON. NaN, which pandas writes for an empty cell, becomes None.

    Args:
        text: The JSON text.
        hint: Advice for the error message, where it replaces the position of the syntax error.

    Raises:
        AbsaError: `text` is not valid JSON, or is nested deeper than `MAX_NESTING_DEPTH`.
    """
    try:
        value = json.loads(text, strict=False, parse_constant=lambda _: None)
    except RecursionError:
        raise AbsaError(_TOO_DEEP_MESSAGE) from None
    except ValueError as error:
        cause = getattr(error, "msg", error) if hint else error
        raise AbsaError(f"not valid JSON ({cause}). {hint}".strip()) from None
    if text.count("[") + text.count("{") > MAX_NESTING_DEPTH and _is_too_deep(value):
        raise AbsaError(_TOO_DEEP_MESSAGE)
    return value


def _is_too_deep(value: object) -> bool:
    containers = [value] if isinstance(value, list | dict) else []
    for _ in range(MAX_NESTING_DEPTH):
        containers = [
            child
            for container in containers
            for child in (container.values() if isinstance(container, dict) else container)
            if isinstance(child, list | dict)
        ]
    return bool(containers)
