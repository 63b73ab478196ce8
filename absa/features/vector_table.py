"""A lookup table of static word vectors, from spaCy, a GloVe file or a corpus embedding."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from absa.cache import CacheEntry
from absa.data.formats.source import read_lines
from absa.features.embeddings import Embedding
from absa.files import read_json, write_json
from absa.text.pipelines import Pipeline
from absa.utils.errors import AbsaError

# A saved model includes its table, so the table covers frequent words only.
_MAX_WORDS = 100_000
_MIN_WORDS = 4
# The typical magnitude of one component of a GloVe vector.
_GLOVE_SCALE = 0.35


@dataclass(frozen=True)
class VectorTable:
    """Word vectors, looked up without regard to letter case.

    Attributes:
        rows: The row in `vectors` of each lower-case word. Several words may share a row.
        vectors: A (rows, width) matrix.
    """

    rows: dict[str, int]
    vectors: NDArray[np.floating]

    @classmethod
    def from_spacy(cls, pipeline: Pipeline) -> Self:
        """Load the vectors of all lower-case words of `pipeline`, in the pipeline's order."""
        from spacy.vocab import Vocab

        vocab = Vocab().from_disk(pipeline.fetch_directory() / "vocab")
        word_rows = ((vocab.strings[key], row) for key, row in vocab.vectors.key2row.items())
        rows = {word: int(row) for word, row in word_rows if word == word.lower()}
        return cls(rows, np.asarray(vocab.vectors.data))

    @classmethod
    def from_spacy_frequent(cls, pipeline: Pipeline) -> Self:
        """Load the vectors of the first 100,000 lower-case words of `pipeline`, with caching."""

        def write_table(directory: Path) -> None:
            full_table = cls.from_spacy(pipeline)
            words = list(islice(full_table.rows, _MAX_WORDS))
            cls(_index_words(words), full_table.lookup(words)).save(directory / "all")

        directory = CacheEntry("word-vectors", 1, pipeline.revision).get_or_build(write_table)
        return cls.load(directory / "all")

    @classmethod
    def from_glove(cls, path: Path, max_words: int = _MAX_WORDS) -> Self:
        """Read the first `max_words` lower-case words of the GloVe or word2vec text file `path`.

        Raises:
            AbsaError: A line is malformed, or the file has too few lower-case words.
        """
        vectors_by_word: dict[str, np.ndarray] = {}
        width = 0
        for line_number, line in read_lines(path):
            # Not `str.split`: some words consist of other whitespace characters.
            word, *values = re.split("[ \t]+", line.strip(" \t"))
            is_word2vec_header = line_number == 1 and len(values) == 1
            if not word or is_word2vec_header:
                continue
            width = width or len(values)
            if word != word.lower() or len(values) > width:  # Some GloVe words contain spaces.
                continue
            try:
                vector = np.array(values, np.float32).reshape(max(width, 1))
            except ValueError:
                raise AbsaError(
                    f"{path}, line {line_number}: expected a word followed by its vector. In a "
                    "GloVe file, every line has the same count of numbers, separated by spaces."
                ) from None
            vectors_by_word.setdefault(word, vector)
            if len(vectors_by_word) == max_words:
                break
        if len(vectors_by_word) < _MIN_WORDS:
            raise AbsaError(
                f"{path}: expected at least {_MIN_WORDS} vectors of lower-case words, but found "
                f"{len(vectors_by_word)}. Use a GloVe or word2vec file in text format."
            )
        return cls(_index_words(vectors_by_word), np.stack(list(vectors_by_word.values())))

    @classmethod
    def from_embedding(cls, embedding: Embedding) -> Self:
        """Load `embedding`, scaled to GloVe's magnitude so that the two can be concatenated."""
        word_vectors = embedding.load()
        scale = _GLOVE_SCALE * word_vectors.vectors.shape[1] ** 0.5
        return cls(_index_words(word_vectors.words), word_vectors.vectors * scale)

    @property
    def width(self) -> int:
        """The length of a vector."""
        return int(self.vectors.shape[1])

    def lookup(self, words: Sequence[str]) -> NDArray[np.float16]:
        """Return one row per word, in the half precision of `save`. An unknown word gets zeros."""
        rows = np.array([self.rows.get(word.lower(), -1) for word in words])
        return np.where(rows[:, None] < 0, 0, self.vectors[rows]).astype(np.float16)

    def save(self, base_path: Path) -> None:
        """Write the words to `base_path`.json and the vectors to `base_path`.npy."""
        write_json(base_path.with_suffix(".json"), self.rows)
        np.save(base_path.with_suffix(".npy"), self.vectors.astype(np.float16))

    @classmethod
    def load(cls, base_path: Path) -> Self:
        """Read the table that `save` wrote to `base_path`."""
        rows = read_json(base_path.with_suffix(".json"))
        return cls(rows, np.load(base_path.with_suffix(".npy")))


def _index_words(words: Iterable[str]) -> dict[str, int]:
    return {word: row for row, word in enumerate(words)}
