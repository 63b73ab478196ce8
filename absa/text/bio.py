"""BIO tags, and the only conversion between them and character offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

TAGS = ("O", "B", "I")
OUTSIDE, BEGIN, INSIDE = range(len(TAGS))


@dataclass(frozen=True)
class Tagging:
    """A model's output for one sentence.

    Attributes:
        tags: For each token, `OUTSIDE`, `BEGIN` or `INSIDE`.
        probabilities: For each token, the marginal probability of its tag.
    """

    tags: Sequence[int]
    probabilities: Sequence[float]


class TokenRange(NamedTuple):
    """The tokens of one term, as indices from `start` up to but excluding `stop`."""

    start: int
    stop: int


def encode_offsets(
    token_starts: Sequence[int], token_ends: Sequence[int], spans: Iterable[tuple[int, int]]
) -> list[int]:
    """Tag every token that a span touches. Of overlapping spans, the longest is tagged.

    Args:
        token_starts: The character offset at which each token starts, ascending.
        token_ends: The character offset at which each token ends.
        spans: The (start, end) character offsets of the terms.

    Returns:
        The tag of each token.
    """
    tags = [OUTSIDE] * len(token_starts)
    longest_first = sorted(spans, key=lambda offsets: offsets[1] - offsets[0], reverse=True)
    for span_start, span_end in longest_first:
        start, stop = bisect_right(token_ends, span_start), bisect_left(token_starts, span_end)
        if start < stop and all(tag == OUTSIDE for tag in tags[start:stop]):
            tags[start:stop] = [BEGIN] + [INSIDE] * (stop - start - 1)
    return tags


def iter_term_ranges(tags: Sequence[int]) -> Iterator[TokenRange]:
    """Yield the terms in `tags`. B B is two terms, and an I that continues no term starts one."""
    start = None
    for index, tag in enumerate([*tags, OUTSIDE]):
        if start is not None and tag != INSIDE:
            yield TokenRange(start, index)
            start = None
        if start is None and tag != OUTSIDE:
            start = index


def find_term_ranges(tags: NDArray[np.int8]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the starts and the stops of the terms in `tags`, which must be a valid sequence.

    This is `iter_term_ranges` vectorised, for feature selection, which decodes a dataset per mask.
    """
    import numpy as np  # The file readers import this module, and must start quickly.

    boundaries = np.flatnonzero(np.append(tags, OUTSIDE) != INSIDE)
    is_term = tags[boundaries[:-1]] == BEGIN
    return boundaries[:-1][is_term], boundaries[1:][is_term]


def repair_tags(tags: Sequence[int]) -> list[int]:
    """Return `tags` as a valid sequence: each I that continues no term becomes a B."""
    return [
        BEGIN if tag == INSIDE and previous_tag == OUTSIDE else tag
        for previous_tag, tag in zip([OUTSIDE, *tags], tags, strict=False)
    ]
