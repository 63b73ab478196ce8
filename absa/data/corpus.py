"""Corpora: unlabelled reviews from a dataset's domain."""

import dataclasses
import gzip
import hashlib
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from absa.cache import CacheEntry
from absa.data.formats import ReadOptions, read_records
from absa.data.formats.invalid_records import MissingTextError, ReadResults, filter_valid_records
from absa.data.formats.source import open_source
from absa.data.local_store import LocalStore
from absa.data.sentence import MIN_DISTINCTIVE_WORDS, get_match_keys, split_detokenized_words
from absa.files import read_json, write_json
from absa.utils import progress
from absa.utils.errors import AbsaError
from absa.utils.hashing import hash_json

MIN_WORDS = 500
CORPUS_STORE = LocalStore("corpus", "corpora")

_REVIEWS_FILE = "reviews.txt.gz"
_COUNTS_FILE = "counts.json"
_SURROGATES = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Corpus:
    """Unlabelled reviews on disk. Iterating streams the reviews that are not excluded.

    Attributes:
        name: The corpus's name, which is usually a domain.
        directory: The directory of the compressed file, which has one review per line.
        checksum: The SHA-256 digest of the uncompressed file.
        reviews: The number of reviews, including the excluded ones.
        words: The number of words in those reviews.
        excluded: The indices of the reviews to skip.
    """

    name: str
    directory: Path
    checksum: str
    reviews: int
    words: int
    excluded: frozenset[int] = frozenset()

    @classmethod
    def load_installed(cls, name: str) -> Self | None:
        """Return the installed corpus `name`, or None if there is none."""
        description = CORPUS_STORE.read_description(name)
        return (
            cls(directory=CORPUS_STORE.get_directory(name), **description) if description else None
        )

    @classmethod
    def from_texts(cls, name: str, texts: Sequence[str]) -> Self:
        """Create the corpus `name` from the non-blank `texts`, with its file in the cache."""

        def write_files(directory: Path) -> None:
            reviews = (" ".join(text.split()) for text in texts if text.strip())
            write_json(directory / _COUNTS_FILE, _write_reviews(reviews, directory))

        directory = CacheEntry("corpus", 1, texts).get_or_build(write_files)
        return cls(name, directory, **read_json(directory / _COUNTS_FILE))

    @property
    def fingerprint(self) -> str:
        """A digest of the file and the exclusions. Datasets with equal ones share cache entries."""
        return hash_json([self.checksum, sorted(self.excluded)])

    def __iter__(self) -> Iterator[str]:
        return (review for _, review in self.iter_indexed_reviews())

    def iter_indexed_reviews(self) -> Iterator[tuple[int, str]]:
        """Yield the index in the file and the text of each review that is not excluded."""
        path = self.directory / _REVIEWS_FILE
        with gzip.open(path, "rt", encoding="utf-8", newline="\n") as file:
            for index, line in enumerate(file):
                if index not in self.excluded:
                    yield index, line.removesuffix("\n")

    def to_bytes(self) -> bytes:
        """Return the compressed file, for `with_local_copy` on another machine."""
        return (self.directory / _REVIEWS_FILE).read_bytes()

    def with_local_copy(self, content: bytes) -> Self:
        """Cache `content`, the result of `to_bytes`, and return a corpus that reads that copy."""

        def write_file(directory: Path) -> None:
            (directory / _REVIEWS_FILE).write_bytes(content)

        entry = CacheEntry("received-corpus", 1, self.checksum)
        return dataclasses.replace(self, directory=entry.get_or_build(write_file))

    def exclude_sentences(self, sentences: Sequence[str]) -> Self:
        """Return this corpus without the reviews that contain one of `sentences`.

        Case and punctuation are ignored, as are sentences shorter than `MIN_DISTINCTIVE_WORDS`.
        """
        entry = CacheEntry("overlap", 2, [self.fingerprint, sentences])
        indices = entry.get_or_compute(lambda: self._find_reviews_containing(sentences))
        return dataclasses.replace(self, excluded=self.excluded | frozenset(indices))

    def _find_reviews_containing(self, sentences: Sequence[str]) -> list[int]:
        phrases_by_prefix = _index_phrases_by_prefix(sentences)
        matching_indices = []
        with progress.track_stage("screen corpus", self.reviews) as advance:
            for index, review in self.iter_indexed_reviews():
                words = split_detokenized_words(review)
                shifted_words = (words[shift:] for shift in range(MIN_DISTINCTIVE_WORDS))
                ngrams = zip(*shifted_words, strict=False)
                candidates = [
                    phrase
                    for prefix in phrases_by_prefix.keys() & ngrams
                    for phrase in phrases_by_prefix[prefix]
                ]
                if any(phrase in _join_with_padding(words) for phrase in candidates):
                    matching_indices.append(index)
                advance(1)
        return matching_indices


def add_corpus(
    name: str,
    paths: Sequence[Path],
    *,
    sample: int | None = None,
    keywords: Sequence[str] = (),
    seed: int = 0,
    replace: bool = False,
    read_options: ReadOptions | None = None,
) -> None:
    """Install the reviews of one or more files as a corpus.

    Args:
        name: The corpus's name. Datasets with this domain use the corpus.
        paths: The files of reviews.
        sample: The number of reviews to draw at random after filtering, or None to keep all.
        keywords: If not empty, keep only the reviews with a word that starts with a keyword.
        seed: The seed of the sample.
        replace: Replace a different corpus of the same name.
        read_options: How to read the files.

    Raises:
        AbsaError: `name` is not allowed, a file is invalid, or fewer than `MIN_WORDS` words remain.
        NameConflictError: A different corpus has this name, and `replace` is false.
    """

    def write_files(directory: Path) -> dict[str, Any]:
        reviews: Iterable[str] = _read_reviews(paths, read_options or ReadOptions(labelled=False))
        if keywords:
            pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, keywords))})"
            reviews = filter(re.compile(pattern, re.IGNORECASE).search, reviews)
        if sample:
            reviews = _draw_reservoir_sample(reviews, sample, seed)
        description = _write_reviews(reviews, directory)
        if description["words"] < MIN_WORDS:
            qualifier = " after filtering and sampling" if keywords or sample else ""
            raise AbsaError(
                f"The corpus is too small to learn from: it has {description['words']} "
                f"words{qualifier}, and needs at least {MIN_WORDS}. Add more reviews."
            )
        return description

    if name.lower() == "sample":
        raise AbsaError('"sample" is the name of the bundled corpus. Choose another name.')
    CORPUS_STORE.store(name, write_files, replace)


def _read_reviews(paths: Sequence[Path], read_options: ReadOptions) -> Iterator[str]:
    """Yield each non-blank review as one line with single spaces."""
    with progress.track_stage("read reviews") as advance:
        for path in paths:
            has_review = False
            with open_source(path) as source:
                records = read_records(source, read_options)
                records = _drop_records_without_text(source.name, records)
                for record in filter_valid_records(source.name, records, read_options.skip_invalid):
                    if words := _SURROGATES.sub("\ufffd", record.text).split():
                        has_review = True
                        advance(1)
                        yield " ".join(words)
            if not has_review:
                raise AbsaError(f"{path}: the file is empty. Expected at least one review.")


def _drop_records_without_text(source_name: str, records: ReadResults) -> ReadResults:
    """Skip and count the records without text: Amazon's dumps include ratings without a review."""
    dropped_count = 0
    for record in records:
        if isinstance(record, MissingTextError):
            dropped_count += 1
        else:
            yield record
    if dropped_count:
        progress.report_note("no text", f"{source_name}: {dropped_count:,} records have no text.")


def _draw_reservoir_sample(reviews: Iterable[str], size: int, seed: int) -> list[str]:
    """Draw `size` reviews uniformly in one pass, with only the sample in memory."""
    rng = random.Random(seed)
    reservoir: list[str] = []
    for index, review in enumerate(reviews):
        if index < size:
            reservoir.append(review)
        elif (slot := rng.randrange(index + 1)) < size:
            reservoir[slot] = review
    return reservoir


def _write_reviews(reviews: Iterable[str], directory: Path) -> dict[str, Any]:
    """Write the file of reviews, and return the `Corpus` fields that describe it."""
    digest = hashlib.sha256()
    review_count = word_count = 0
    with gzip.open(directory / _REVIEWS_FILE, "wb", compresslevel=3) as file:
        for review in reviews:
            line = f"{review}\n".encode(errors="replace")
            file.write(line)
            digest.update(line)
            review_count += 1
            word_count += review.count(" ") + 1
    return {"checksum": digest.hexdigest(), "reviews": review_count, "words": word_count}


def _index_phrases_by_prefix(sentences: Sequence[str]) -> dict[tuple[str, ...], list[str]]:
    """Group the sentences' distinctive match keys by their first `MIN_DISTINCTIVE_WORDS` words."""
    phrases_by_prefix: dict[tuple[str, ...], list[str]] = {}
    for sentence in sentences:
        for words in get_match_keys(sentence):
            if len(words) >= MIN_DISTINCTIVE_WORDS:
                prefix = words[:MIN_DISTINCTIVE_WORDS]
                phrases_by_prefix.setdefault(prefix, []).append(_join_with_padding(words))
    return phrases_by_prefix


def _join_with_padding(words: Sequence[str]) -> str:
    """Put a space around every word, so that a substring match is a match of whole words."""
    return f" {' '.join(words)} "
