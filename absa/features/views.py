"""The three views of a text in MFE-CRF's Table 3: words, stems and word-POS pairs."""

from collections.abc import Collection, Iterator
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path

import snowballstemmer

from absa.cache import CacheEntry
from absa.data.corpus import Corpus
from absa.text.annotation import ANNOTATION_VERSION, Depth, Tokens, annotate
from absa.text.pipelines import ANNOTATOR
from absa.utils import progress
from absa.utils.processes import get_core_count, run_in_processes

VIEWS = ("word", "stem", "word-pos")
VIEWS_VERSION = f"{ANNOTATION_VERSION}/1"

_REVIEWS_PER_SHARD = 500


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    """Return the Porter stem of `word`, or `word` itself if the stem is empty."""
    return str(snowballstemmer.stemmer("porter").stemWord(word)) or word


def get_view_items(tokens: Tokens, view: str) -> list[str | None]:
    """Return each token's vocabulary item in `view`, or None for a stop word or punctuation."""
    words = [
        None if is_stop or not any(map(str.isalnum, word)) else word.lower()
        for word, is_stop in zip(tokens.words, tokens.is_stop, strict=True)
    ]
    if view == "stem":
        return [stem(word) if word else None for word in words]
    if view == "word-pos":
        # The tag is cut to two letters, as in the paper: "nn" for any noun, "vb" for any verb.
        return [
            f"{word}/{tag[:2].lower()}" if word else None
            for word, tag in zip(words, tokens.tags, strict=True)
        ]
    return words


def write_views(corpus: Corpus, views: Collection[str]) -> list[Path]:
    """Annotate a corpus in parallel, and write its views to the cache.

    Each shard of reviews is a separate cache entry, so an interrupted call can be resumed.

    Args:
        corpus: The reviews to annotate.
        views: The names of the required views.

    Returns:
        The directory of each shard. It has a file `<view>.txt` per view, with one review per line.
    """
    # POS tagging takes most of the time, and only one view needs it.
    depth = Depth.TAGS if "word-pos" in views else Depth.WORDS
    entries = {index: _make_shard_entry(reviews, depth) for index, reviews in _iter_shards(corpus)}
    uncached_indices = [index for index, entry in entries.items() if not entry.is_valid()]
    if uncached_indices:
        ANNOTATOR.fetch_directory()  # Download in the parent process, which displays progress.
        # Each job streams the corpus once for many shards, so no reviews are queued in memory.
        job_count = min(get_core_count(), len(uncached_indices))
        jobs = [
            partial(_write_shards, corpus, set(uncached_indices[job_index::job_count]), depth)
            for job_index in range(job_count)
        ]
        with progress.track_stage("annotate corpus", len(uncached_indices)) as advance:
            run_in_processes(jobs, advance)
    return [entry.directory for entry in entries.values()]


def _iter_shards(corpus: Corpus) -> Iterator[tuple[int, list[str]]]:
    """Yield the index and the reviews of each shard."""
    # Reviews keep their index in the unfiltered corpus, so excluding one changes only its shard.
    groups = groupby(corpus.iter_indexed_reviews(), lambda pair: pair[0] // _REVIEWS_PER_SHARD)
    for shard_index, numbered_reviews in groups:
        yield shard_index, [review for _, review in numbered_reviews]


def _make_shard_entry(reviews: list[str], depth: Depth) -> CacheEntry:
    return CacheEntry("views", 1, [VIEWS_VERSION, depth.name, reviews])


def _write_shards(
    corpus: Corpus, shard_indices: set[int], depth: Depth, advance: progress.Advance
) -> None:
    for shard_index, reviews in _iter_shards(corpus):
        if shard_index in shard_indices:
            _make_shard_entry(reviews, depth).get_or_build(partial(_write_shard, reviews, depth))
            advance(1)


def _write_shard(reviews: list[str], depth: Depth, directory: Path) -> None:
    annotated_reviews = annotate(reviews, depth)
    views = VIEWS if depth is Depth.TAGS else ("word", "stem")
    for view in views:
        lines = []
        for sentences in annotated_reviews:
            items = (item for tokens in sentences for item in get_view_items(tokens, view) if item)
            lines.append(" ".join(items) + "\n")
        (directory / f"{view}.txt").write_bytes("".join(lines).encode())
