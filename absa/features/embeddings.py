"""Multi-feature embedding: word2vec on each view of a corpus (MFE-CRF, section 3.1.2)."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from absa.cache import CacheEntry
from absa.data.corpus import MIN_WORDS, Corpus
from absa.features.gensim_build import ensure_gensim
from absa.features.views import VIEWS, VIEWS_VERSION, write_views
from absa.files import read_json, write_json
from absa.utils import progress
from absa.utils.errors import CorpusTooSmallError
from absa.utils.processes import run_in_processes
from absa.utils.settings import Settings

# The approximate relative duration of one epoch, by algorithm.
_EPOCH_COST = {"skip-gram": 5, "cbow": 1}
_INVERSE_GOLDEN_RATIO = (5**0.5 - 1) / 2
_WORDS_FILE = "words.json"
_VECTORS_FILE = "vectors.npy"

# The names of all embeddings, such as "stem.cbow".
EMBEDDINGS = tuple(f"{view}.{algorithm}" for view in VIEWS for algorithm in _EPOCH_COST)


class EmbeddingSettings(Settings):
    """The hyperparameters of word2vec."""

    dimensions: int = Field(default=300, ge=2, le=2000)
    """Length of a word2vec vector."""
    window: int = Field(default=10, ge=1, le=100)
    """Maximum distance to a context word, counted after stop words are removed."""
    negative_samples: int = Field(default=5, ge=1, le=100)
    """Number of negative samples per training example."""
    min_count: int = Field(default=3, ge=1)
    """Minimum number of occurrences for a word, stem or word-POS pair to get a vector."""
    epochs: int = Field(default=15, ge=1, le=1000)
    """Number of passes over the corpus."""
    learning_rate: float = Field(default=0.025, gt=0.0001, le=1)
    """Initial learning rate, which decays linearly to 0.0001."""
    subsampling: float = Field(default=0.001, ge=0, lt=1)
    """Relative frequency above which items are randomly downsampled. 0 disables downsampling."""
    corpus_share: float = Field(default=1.0, gt=0, le=1)
    """Fraction of the corpus to train on. A smaller fraction is a subset of every larger one."""

    def resolve_for_corpus(self, word_count: int | None) -> Self:
        """Return the settings for a corpus of `word_count` words, or of unknown size if None.

        In a tiny corpus almost no word reaches the default `min_count`, so the default becomes 1.
        """
        is_tiny = word_count is not None and word_count < MIN_WORDS
        is_default = "min_count" not in self.model_fields_set
        return self.with_values({"min_count": 1}) if is_tiny and is_default else self


@dataclass(frozen=True)
class WordVectors:
    """A vocabulary with normalised vectors.

    Attributes:
        words: The vocabulary, in descending order of frequency.
        vectors: One row of unit length per word.
    """

    words: list[str]
    vectors: NDArray[np.float32]

    @classmethod
    def from_unnormalised(cls, words: list[str], vectors: NDArray[np.float32]) -> Self:
        """Return `words` with their `vectors` scaled to unit length."""
        norms = np.linalg.norm(vectors, axis=1, keepdims=True)
        return cls(words, (vectors / np.maximum(norms, 1e-12)).astype(np.float32))

    def find_nearest(self, word: str, count: int) -> list[tuple[str, float]]:
        """Return (neighbour, cosine similarity) for the `count` nearest neighbours of `word`.

        Raises:
            ValueError: `word` is not in the vocabulary.
        """
        word_row = self.words.index(word)
        cosines = self.vectors @ self.vectors[word_row]
        nearest_rows = [row for row in np.argsort(-cosines)[: count + 1] if row != word_row]
        return [(self.words[row], float(cosines[row])) for row in nearest_rows[:count]]


@dataclass(frozen=True)
class Embedding:
    """The specification of one word2vec model, whose vectors are trained once and then cached.

    Attributes:
        name: One of `EMBEDDINGS`.
        corpus: The text to train on.
        settings: The hyperparameters.
        seed: The seed of word2vec.
    """

    name: str
    corpus: Corpus
    settings: EmbeddingSettings
    seed: int

    @property
    def view(self) -> str:
        """The view of the corpus: "word", "stem" or "word-pos"."""
        return get_view_name(self.name)

    @property
    def algorithm(self) -> str:
        """The word2vec algorithm: "skip-gram" or "cbow"."""
        return self.name.partition(".")[2]

    @property
    def key(self) -> object:
        """All inputs that determine the vectors, for use in cache keys."""
        return [
            1,  # The version of the training code.
            VIEWS_VERSION,
            self.name,
            self.corpus.fingerprint,
            self.settings.to_flat_dict(),
            self.seed,
        ]

    @property
    def cache_entry(self) -> CacheEntry:
        """The cache entry that stores the vectors."""
        return CacheEntry("embedding", 1, self.key)

    def load(self) -> WordVectors:
        """Return the vectors, calling `train_missing_embeddings` if they are not cached."""
        train_missing_embeddings([self])
        directory = self.cache_entry.directory
        return WordVectors(read_json(directory / _WORDS_FILE), np.load(directory / _VECTORS_FILE))


def get_view_name(embedding_name: str) -> str:
    """Return the view in `embedding_name`, such as "stem" for "stem.cbow"."""
    return embedding_name.partition(".")[0]


def train_missing_embeddings(embeddings: Sequence[Embedding]) -> None:
    """Train and cache those of `embeddings` that are not cached yet.

    word2vec is deterministic only on one thread, so each embedding is a job in a process pool.

    Raises:
        CorpusTooSmallError: Fewer than two items of a corpus occur `min_count` times.
        AbsaError: gensim is not installed and cannot be downloaded.
    """
    uncached = [embedding for embedding in embeddings if not embedding.cache_entry.is_valid()]
    if not uncached:
        return
    ensure_gensim()  # Before annotation, so that a failure is early. Workers inherit `sys.path`.
    uncached.sort(key=lambda embedding: -_EPOCH_COST[embedding.algorithm])
    views = {embedding.view for embedding in uncached}
    corpora = {embedding.corpus for embedding in uncached}
    shards_by_corpus = {corpus: write_views(corpus, views) for corpus in corpora}
    jobs = [
        partial(_train_into_cache, embedding, shards_by_corpus[embedding.corpus])
        for embedding in uncached
    ]
    total_cost = sum(
        _EPOCH_COST[embedding.algorithm] * embedding.settings.epochs for embedding in uncached
    )
    with progress.track_stage("train embeddings", total_cost) as advance:
        run_in_processes(jobs, advance)


def _train_into_cache(embedding: Embedding, shards: list[Path], advance: progress.Advance) -> None:
    embedding.cache_entry.get_or_build(partial(_train_word2vec, embedding, shards, advance))


def _train_word2vec(
    embedding: Embedding, shards: list[Path], advance: progress.Advance, output_directory: Path
) -> None:
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class ProgressCallback(CallbackAny2Vec):  # type: ignore[misc]
        def on_epoch_end(self, model: Word2Vec) -> None:
            advance(_EPOCH_COST[embedding.algorithm])

    settings = embedding.settings
    model = Word2Vec(
        sg=embedding.algorithm == "skip-gram",
        vector_size=settings.dimensions,
        window=settings.window,
        negative=settings.negative_samples,
        min_count=settings.min_count,
        alpha=settings.learning_rate,
        sample=settings.subsampling,
        seed=embedding.seed,
        workers=1,
    )
    with tempfile.TemporaryDirectory(dir=output_directory) as temporary_directory:
        corpus_path = Path(temporary_directory, "sequences.txt")
        _concatenate_shards(shards, embedding.view, settings.corpus_share, corpus_path)
        model.build_vocab(corpus_file=str(corpus_path))
        if len(model.wv) < 2:
            raise CorpusTooSmallError(
                f'The corpus "{embedding.corpus.name}" is too small for embeddings: fewer than 2 '
                f"words occur at least {settings.min_count} times. Add a larger corpus with "
                "`absa data add-corpus`."
            )
        model.train(
            corpus_file=str(corpus_path),
            total_examples=model.corpus_count,
            total_words=model.corpus_total_words,
            epochs=settings.epochs,
            callbacks=[ProgressCallback()],
        )
    word_vectors = WordVectors.from_unnormalised(model.wv.index_to_key, model.wv.vectors)
    write_json(output_directory / _WORDS_FILE, word_vectors.words)
    np.save(output_directory / _VECTORS_FILE, word_vectors.vectors)


def _concatenate_shards(shards: list[Path], view: str, fraction: float, output_path: Path) -> None:
    lines = (line for shard in shards for line in (shard / f"{view}.txt").read_bytes().splitlines())
    with output_path.open("wb") as file:
        for index, line in enumerate(lines):
            # A low-discrepancy sequence, so any fraction samples the entire corpus evenly.
            if line and index * _INVERSE_GOLDEN_RATIO % 1 < fraction:
                file.write(line + b"\n")
