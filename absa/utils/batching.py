"""Splitting sequences into chunks and batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence


def iter_chunks[Item](
    items: Iterable[Item], get_size: Callable[[Item], int], target_size: int
) -> Iterator[list[Item]]:
    """Yield lists of consecutive items, lazily.

    Args:
        items: The items to split.
        get_size: Returns an item's size. A size of 0 counts as 1, so that every chunk is bounded.
        target_size: A chunk ends with the item that brings its total size to this value or above.
    """
    chunk: list[Item] = []
    chunk_size = 0
    for item in items:
        chunk.append(item)
        chunk_size += get_size(item) or 1
        if chunk_size >= target_size:
            yield chunk
            chunk, chunk_size = [], 0
    if chunk:
        yield chunk


def batch_by_length(
    lengths: Sequence[int], batch_size: int, order: Iterable[int] | None = None
) -> list[list[int]]:
    """Group sequences of equal length into batches, which therefore need no padding.

    Args:
        lengths: The length of each sequence.
        batch_size: The maximum number of sequences per batch.
        order: The order in which to take the indices of `lengths`. Defaults to ascending.

    Returns:
        The indices of each batch's sequences.
    """
    if order is None:
        order = range(len(lengths))
    indices_by_length: dict[int, list[int]] = {}
    for index in order:
        indices_by_length.setdefault(lengths[index], []).append(index)
    return [
        indices[start : start + batch_size]
        for indices in indices_by_length.values()
        for start in range(0, len(indices), batch_size)
    ]
