"""Each word's three most similar words, for BeeAE's lexicon expansion."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from absa.cache import CacheEntry
from absa.features.embeddings import Embedding, WordVectors
from absa.features.vector_table import VectorTable
from absa.text.pipelines import SHARED_VECTORS
from absa.utils import progress
from absa.utils.hashing import hash_file

SIMILAR_WORD_COUNT = 3

# A saved model stores the table instead of the vectors, so the table covers frequent words only.
_MAX_TABLE_ROWS = 50_000
_MAX_CANDIDATES = 20_000
_ROWS_PER_BLOCK = 1000


@dataclass(frozen=True)
class SimilarWords:
    """A precomputed table of nearest neighbours.

    Attributes:
        rows: One entry per vector. The key is the words that share the vector, joined by spaces,
            and the value is their neighbours, the most similar first.
    """

    rows: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def by_word(self) -> dict[str, Sequence[str]]:
        """The neighbours of each single word."""
        return {
            word: neighbours for words, neighbours in self.rows.items() for word in words.split()
        }


def load_from_spacy() -> SimilarWords:
    """Return the table for spaCy's word vectors. It is computed once and cached."""
    return _fetch_table(SHARED_VECTORS.revision, _load_spacy_vectors)


def load_from_glove(path: Path) -> SimilarWords:
    """Return the cached table for the GloVe file `path`, or raise AbsaError if it is malformed."""
    return _fetch_table(hash_file(path), lambda: _load_glove_vectors(path))


def load_from_embedding(embedding: Embedding) -> SimilarWords:
    """Return the cached table for `embedding`, which is trained if necessary."""
    return _fetch_table(embedding.key, embedding.load)


def _fetch_table(cache_key: object, load_vectors: Callable[[], WordVectors]) -> SimilarWords:
    entry = CacheEntry("similar-words", 2, cache_key)
    return SimilarWords(entry.get_or_compute(lambda: _find_nearest_words(load_vectors())))


def _load_glove_vectors(path: Path) -> WordVectors:
    table = VectorTable.from_glove(path, _MAX_TABLE_ROWS)
    return WordVectors.from_unnormalised(list(table.rows), table.vectors.astype(np.float32))


def _load_spacy_vectors() -> WordVectors:
    """Return spaCy's vectors, each labelled with all the words that share it.

    The shortest word comes first in a label, and represents the vector as a neighbour.
    """
    table = VectorTable.from_spacy(SHARED_VECTORS)
    words_by_row: dict[int, list[str]] = {}
    for word, row in table.rows.items():
        if word.islower() and word.isalpha():
            words_by_row.setdefault(row, []).append(word)
    rows = sorted(words_by_row)
    labels = [
        " ".join(sorted(words_by_row[row], key=lambda word: (len(word), word))) for row in rows
    ]
    return WordVectors.from_unnormalised(labels, table.vectors[rows].astype(np.float32))


def _find_nearest_words(word_vectors: WordVectors) -> dict[str, list[str]]:
    labels = word_vectors.words[:_MAX_TABLE_ROWS]
    candidates = word_vectors.vectors[:_MAX_CANDIDATES]
    table = {}
    with progress.track_stage("find similar words", len(labels)) as advance:
        for start in range(0, len(labels), _ROWS_PER_BLOCK):
            block_labels = labels[start : start + _ROWS_PER_BLOCK]
            rows = np.arange(len(block_labels))
            cosines = word_vectors.vectors[start + rows] @ candidates.T
            # A word is not its own neighbour.
            candidate_rows = rows[start + rows < len(candidates)]
            cosines[candidate_rows, start + candidate_rows] = -np.inf
            indices_by_rank = []
            for _ in range(SIMILAR_WORD_COUNT):
                nearest_indices = cosines.argmax(axis=1)
                cosines[rows, nearest_indices] = -np.inf
                indices_by_rank.append(nearest_indices)
            for label, indices in zip(block_labels, np.transpose(indices_by_rank), strict=True):
                table[label] = [labels[index].partition(" ")[0] for index in indices]
            advance(len(block_labels))
    return table
