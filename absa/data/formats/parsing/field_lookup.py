"""Raw records, the recognised field names, and lookup that tolerates differences in spelling."""

import re
from functools import lru_cache
from typing import Any

from absa.utils.errors import AbsaError

# The fields of a JSON object or a table row, before they are interpreted.
type RawRecord = dict[str, Any]
# The location of a record in its file, and its fields or its error.
type LocatedRecord = tuple[str, RawRecord | AbsaError]

TOKEN_FIELDS = ("tokens", "words", "sentence")
# Fields with a list of spans or tags, in order of precedence.
LABEL_FIELDS = ("aspects", "entities", "spans", "tags", "ner_tags", "labels", "label")
# The term column of a table with one row per term.
TERM_FIELDS = ("term", "aspect_term", "aspect")
# The name given to a column with an empty header, such as a trailing separator creates.
UNNAMED_COLUMN = re.compile(r"column \d+")

_TEXT_FIELDS = frozenset(
    name + plural_suffix
    for name in (
        "text",
        "review",
        "reviewtext",
        "reviewbody",
        "reviewcontent",
        "sentence",
        "comment",
        "commenttext",
        "content",
        "body",
        "feedback",
    )
    for plural_suffix in ("", "s")
)


class UncomputedCell(str):
    """A field value that is a spreadsheet formula without a result, or an error such as #N/A."""


@lru_cache(maxsize=4096)
def to_snake_case(name: str) -> str:
    """Return `name` trimmed, in lower case, and with underscores for spaces."""
    return name.strip().lower().replace(" ", "_")


@lru_cache(maxsize=4096)
def to_alphanumeric(name: str) -> str:
    """Return only the letters and digits of `name`, in lower case."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_text_field_name(name: str) -> bool:
    """Return whether `name` is a common name for a text field, such as "Review Text"."""
    return to_alphanumeric(name) in _TEXT_FIELDS


def find_key(record: RawRecord, *names: str) -> str | None:
    """Return the key of `record` for the first of `names` that it has in any case, or None."""
    for name in names:
        if name in record:
            return name
        normalized_name = to_snake_case(name)
        for key in record:
            if to_snake_case(key) == normalized_name:
                return key
    return None


def get_field(record: RawRecord, *names: str) -> Any:
    """Return the value of the field that `find_key` selects, or None."""
    key = find_key(record, *names)
    return None if key is None else record[key]


def pop_field(record: RawRecord, *names: str) -> Any:
    """Remove the field that `find_key` selects, and return its value or None."""
    key = find_key(record, *names)
    return None if key is None else record.pop(key)
