"""Unlabelled sentences for the benchmarks of prediction."""

from collections.abc import Iterable
from itertools import islice

from absa.text.sentences import iter_sentence_offsets


def extract_sentences(reviews: Iterable[str], count: int) -> list[str]:
    """Return the first `count` sentences of `reviews`, with whitespace collapsed to spaces."""
    sentences = (
        " ".join(review[start:end].split())
        for review in reviews
        for start, end in iter_sentence_offsets(review)
    )
    return list(islice(sentences, count))
