"""Merging of duplicate records, for formats that repeat a text for each of its terms."""

from bisect import bisect_left
from dataclasses import replace

from absa.data.formats.invalid_records import ReadResults
from absa.data.formats.parsing.token_tags import get_visible_offsets, remove_invisible
from absa.data.sentence import Sentence, Span, validate_spans
from absa.utils.errors import AbsaError


def merge_duplicates(records: ReadResults, keep_repeats: bool = False) -> ReadResults:
    """Merge the records that have the same review id and, ignoring whitespace, the same text.

    Args:
        records: The output of a reader.
        keep_repeats: Whether a duplicate with a different id and no new term is a separate review.

    Yields:
        The errors in `records`, then each distinct sentence with the terms of all its duplicates.
    """
    sentences: list[Sentence] = []
    last_index_by_key: dict[object, int] = {}
    for record in records:
        if isinstance(record, AbsaError):
            yield record
            continue
        key = record.review, remove_invisible(record.text)
        index = last_index_by_key.get(key)
        if index is not None:
            original = sentences[index]
            merged = _merge_spans(original, record)
            is_repeat = merged.aspects == original.aspects and record.id != original.id
            if not (keep_repeats and is_repeat):
                sentences[index] = merged
                continue
        last_index_by_key[key] = len(sentences)
        sentences.append(record)
    yield from sentences


def _merge_spans(original: Sentence, duplicate: Sentence) -> Sentence:
    spans = list(original.aspects)
    original_offsets = get_visible_offsets(original.text)
    duplicate_offsets = get_visible_offsets(duplicate.text)
    for span in duplicate.aspects:
        # Indices of visible characters, which are the same in both texts.
        first_index = bisect_left(duplicate_offsets, span.start)
        last_index = bisect_left(duplicate_offsets, span.end) - 1
        if first_index <= last_index:
            start, end = original_offsets[first_index], original_offsets[last_index] + 1
            spans.append(Span(original.text[start:end], start, end))
    return replace(original, aspects=validate_spans(original.text, spans))
