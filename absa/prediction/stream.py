"""Streams records through a saved model: in order, in parallel, and in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import psutil

from absa.data.sentence import Sentence, Span
from absa.models.registry import get_saved_model_class, load_model
from absa.models.tagger import CHUNK_CHARACTERS
from absa.utils.batching import iter_chunks
from absa.utils.errors import AbsaError
from absa.utils.processes import get_core_count, open_process_pool

# Sizes are in characters, as `estimate_size` counts them.
_RECORD_OVERHEAD_SIZE = 20
_MIN_CHUNK_SIZE = 20_000
# Up to this input size, starting workers takes more time than it saves.
_MAX_SINGLE_PROCESS_SIZE = 400_000
_MAX_PENDING_CHUNKS_PER_WORKER = 3
_MEMORY_BYTES_PER_WORKER = 1_500_000_000

# Each worker process loads the model once.
_load_cached_model = cache(load_model)


@dataclass(frozen=True)
class _PendingChunk:
    sentences: list[Sentence]
    predictions: Future[list[list[Span]]]

    def wait_for_sentences(self) -> list[Sentence]:
        return _attach_spans(self.sentences, self.predictions.result())


def predict_chunks(
    model_directory: Path, sentences: Iterable[Sentence], total_size: int
) -> Iterator[list[Sentence]]:
    """Predict the aspect terms of `sentences`, in worker processes if the input is large.

    Args:
        model_directory: A saved model's directory.
        sentences: The input records. They are consumed lazily.
        total_size: The approximate sum of `estimate_size` over `sentences`. It determines only the
            number of workers and the chunk sizes.

    Yields:
        Consecutive chunks of `sentences`, with the predicted spans as their `aspects`.

    Raises:
        AbsaError: The model's files are damaged, or a worker process died.
    """
    worker_count = _choose_worker_count(model_directory, total_size)
    chunks = iter_shrinking_chunks(iter(sentences), total_size, worker_count)
    if worker_count > 1:
        yield from _predict_in_workers(model_directory, chunks, worker_count)
        return
    model = load_model(model_directory)
    for chunk in chunks:
        yield _attach_spans(chunk, model.extract(sentence.text for sentence in chunk))


def iter_shrinking_chunks(
    sentences: Iterator[Sentence], total_size: int, worker_count: int
) -> Iterator[list[Sentence]]:
    """Split `sentences` into chunks that get smaller towards the end of the input.

    Large chunks fill a network's batches, and small chunks at the end keep all workers busy.

    Args:
        sentences: The input records.
        total_size: The approximate sum of `estimate_size` over `sentences`.
        worker_count: The number of workers that share the chunks.

    Yields:
        Consecutive chunks that hold every record, even if `total_size` is wrong.
    """
    remaining_size = total_size
    while True:
        chunk_size = max(remaining_size // (2 * worker_count), _MIN_CHUNK_SIZE)
        chunk = next(iter_chunks(sentences, estimate_size, min(chunk_size, CHUNK_CHARACTERS)), None)
        if chunk is None:
            return
        remaining_size -= sum(map(estimate_size, chunk))
        yield chunk


def estimate_size(sentence: Sentence) -> int:
    """Return the size of `sentence` in characters: its text, plus a constant for other fields."""
    return len(sentence.text) + _RECORD_OVERHEAD_SIZE


def _choose_worker_count(model_directory: Path, total_size: int) -> int:
    if total_size <= _MAX_SINGLE_PROCESS_SIZE:
        return 1
    if get_saved_model_class(model_directory).get_prediction_gpu():
        return 1  # One process is faster than several that share the GPU.
    memory_limit = psutil.virtual_memory().available // _MEMORY_BYTES_PER_WORKER
    return max(1, min(get_core_count(), memory_limit))


def _predict_in_workers(
    model_directory: Path, chunks: Iterable[list[Sentence]], worker_count: int
) -> Iterator[list[Sentence]]:
    pending_chunks: deque[_PendingChunk] = deque()
    try:
        with open_process_pool(worker_count) as pool:
            for chunk in chunks:
                texts = [sentence.text for sentence in chunk]
                predictions = pool.submit(_extract_spans, model_directory, texts)
                pending_chunks.append(_PendingChunk(chunk, predictions))
                if len(pending_chunks) > _MAX_PENDING_CHUNKS_PER_WORKER * worker_count:
                    yield pending_chunks.popleft().wait_for_sentences()
            for pending_chunk in pending_chunks:
                yield pending_chunk.wait_for_sentences()
    except BrokenExecutor:
        raise AbsaError(
            "A worker process died. If memory is low, set ABSA_THREADS=1 and run the command again."
        ) from None


def _extract_spans(model_directory: Path, texts: Sequence[str]) -> list[list[Span]]:
    return [list(spans) for spans in _load_cached_model(model_directory).extract(texts)]


def _attach_spans(
    sentences: Sequence[Sentence], predictions: Sequence[Sequence[Span]]
) -> list[Sentence]:
    return [
        replace(sentence, aspects=tuple(spans))
        for sentence, spans in zip(sentences, predictions, strict=True)
    ]
