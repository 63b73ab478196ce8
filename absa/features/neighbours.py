"""A word's nearest neighbours in each embedding, as in MFE-CRF's Tables 1 and 2."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from absa.features.embeddings import Embedding, train_missing_embeddings
from absa.features.views import stem
from absa.files import write_versioned_json

FORMAT_VERSION = 1
NEIGHBOURS_FILE = "neighbours.json"

_NEIGHBOUR_COUNT = 7  # As in the paper.
# A word's less frequent POS tags are mostly tagging errors.
_MAX_POS_TAGS_PER_WORD = 2


@dataclass(frozen=True)
class Neighbours:
    """The nearest neighbours of one vocabulary item. The field names are JSON keys.

    Attributes:
        embedding: The embedding's name.
        item: The word as it appears in the embedding's view, such as "screen/nn".
        nearest: (neighbour, cosine similarity) pairs, the most similar first.
    """

    embedding: str
    item: str
    nearest: list[tuple[str, float]]


def find_neighbours(word: str, embeddings: Sequence[Embedding], count: int) -> list[Neighbours]:
    """Find the nearest neighbours of a word in several embeddings.

    Args:
        word: The word, in any letter case.
        embeddings: The embeddings to search. Those that are not cached are trained first.
        count: The number of neighbours per vocabulary item.

    Returns:
        One result for each embedding that has the word, or up to two for a word-POS embedding.
    """
    word = word.strip().lower()
    train_missing_embeddings(embeddings)
    results = []
    for embedding in embeddings:
        word_vectors = embedding.load()
        for item in _find_vocabulary_items(word, embedding.view, word_vectors.words):
            results.append(Neighbours(embedding.name, item, word_vectors.find_nearest(item, count)))
    return results


def write_neighbours(path: Path, words: Sequence[str], embeddings: Sequence[Embedding]) -> None:
    """Write the neighbours of each of `words` in `embeddings` to the JSON file `path`."""
    neighbours_by_word = {
        word: [vars(result) for result in find_neighbours(word, embeddings, _NEIGHBOUR_COUNT)]
        for word in words
    }
    write_versioned_json(path, FORMAT_VERSION, {"words": neighbours_by_word})


def _find_vocabulary_items(word: str, view: str, vocabulary: list[str]) -> list[str]:
    if view == "word-pos":
        items = [item for item in vocabulary if item.rpartition("/")[0] == word]
        return items[:_MAX_POS_TAGS_PER_WORD]
    item = stem(word) if view == "stem" else word
    return [item] if item in vocabulary else []
