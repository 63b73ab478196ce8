"""Which training sentences a mask, config or model depends on, recorded without their text."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import batched
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from absa.data.sentence import Sentence, get_match_keys
from absa.files import read_json
from absa.utils.errors import AbsaError

# Written by tools/write_semeval_provenance.py.
SEMEVAL_PROVENANCE_FILE = Path(__file__).with_name("semeval_provenance.json")

# With 100,000 training sentences, one test sentence in 43,000 matches by chance.
_HASH_BYTES = 4
_BASE64_PATTERN = r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"


class DataSource(BaseModel):
    """A dataset whose train and dev labels influenced a mask, config or model.

    Attributes:
        name: The dataset's name when it was used.
        fingerprint: Its fingerprint at that time, if recorded.
        sentence_hashes: The result of `hash_sentences` for the sentences that were used. None in
            files of 0.3.0, and for an official SemEval dataset, whose hashes are bundled.
    """

    model_config = ConfigDict(frozen=True)

    name: str
    fingerprint: str | None = None
    sentence_hashes: str | None = Field(default=None, pattern=_BASE64_PATTERN, repr=False)

    def count_matches(self, sentences: Iterable[Sentence]) -> int:
        """Count the `sentences` that match `sentence_hashes`, entirely or in part."""
        hash_bytes = base64.b64decode(self.sentence_hashes or "")
        hashes = set(map(bytes, batched(hash_bytes, _HASH_BYTES, strict=False)))
        return sum(not hashes.isdisjoint(_hash_sentence(sentence)) for sentence in sentences)


def hash_sentences(sentences: Iterable[Sentence]) -> str:
    """Return the sorted, truncated SHA-256 hashes of the normalized `sentences`, in Base64."""
    hashes = {digest for sentence in sentences for digest in _hash_sentence(sentence)}
    return base64.b64encode(b"".join(sorted(hashes))).decode("ascii")


def get_source_names(sources: Iterable[DataSource]) -> list[str]:
    """Return the distinct names of `sources`, in order."""
    return list(dict.fromkeys(source.name for source in sources))


def serialize_sources(sources: Iterable[DataSource]) -> list[dict[str, Any]]:
    """Return the provenance records of `sources`, as JSON or YAML stores them."""
    return [source.model_dump(exclude_none=True) for source in sources]


def parse_sources(names: Sequence[object], records: object) -> list[DataSource]:
    """Combine a file's dataset names with its provenance records.

    Args:
        names: The dataset names. One without a record becomes a source with a name only.
        records: The result of `serialize_sources`, or None if the file has none.

    Returns:
        The sources.

    Raises:
        AbsaError: If `records` is malformed.
    """
    try:
        sources = TypeAdapter(list[DataSource]).validate_python(records or [])
    except ValidationError as error:
        detail = error.errors()[0]
        location = ".".join(map(str, ["provenance", *detail["loc"]]))
        raise AbsaError(
            f"{location} is malformed: expected a list of records with name, fingerprint and "
            "Base64 sentence_hashes. Copy the file again from the run that wrote it."
        ) from None
    recorded_names = {source.name.lower() for source in sources}
    other_names = [name for name in map(str, names) if name.lower() not in recorded_names]
    return [*sources, *(DataSource(name=name) for name in other_names)]


def find_semeval_source(name: str, fingerprint: str | None) -> DataSource | None:
    """Return the official SemEval dataset with `fingerprint` or, if that is None, with `name`."""
    for source in _load_semeval_sources():
        is_name_match = fingerprint is None and source.name.lower() == name.lower()
        if is_name_match or source.fingerprint == fingerprint:
            return source
    return None


@cache
def _load_semeval_sources() -> list[DataSource]:
    return parse_sources([], read_json(SEMEVAL_PROVENANCE_FILE))


def _hash_sentence(sentence: Sentence) -> set[bytes]:
    # Stored files hold these hashes, so the normalization must not change.
    texts = map(" ".join, get_match_keys(sentence.text))
    return {hashlib.sha256(text.encode()).digest()[:_HASH_BYTES] for text in texts}
