"""Conversion of annotation tools' offsets, which count in various units, to code points."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from absa.data.sentence import Span, is_inside_word
from absa.utils.errors import AbsaError

_ASTRAL = "(?P<astral>[\U00010000-\U0010ffff])"
_CRLF = r"(?P<crlf>\r\n)"
_MARKUP = r"(?P<tag><[^<>]*>)|(?P<entity>&#?\w+;)"
# The length, in the tool's unit, of a match of each group above.
_GROUP_LENGTHS = {"astral": 2, "crlf": 1, "tag": 0, "entity": 1}

# For each value of --offset-unit, the sequences whose length in that unit differs from Python's.
_UNIT_PATTERNS = {
    "code-points": (),
    "utf-16": (_ASTRAL,),
    "code-points-lf": (_CRLF,),
    "utf-16-lf": (_ASTRAL, _CRLF),
}


@dataclass(frozen=True)
class RawSpan:
    """A span as a file states it, before its offsets are converted and validated.

    Attributes:
        term: The text of the span, if the file states it.
        start: The start offset, in the file's unit.
        end: The exclusive end offset, in the file's unit.
        confidence: The confidence of a predicted span.
        in_html: Whether the offsets skip the HTML markup in the text.
    """

    term: str | None
    start: int
    end: int
    confidence: float | None = None
    in_html: bool = False


def resolve_offsets(text: str, raw_spans: Sequence[RawSpan], unit: str | None) -> list[Span]:
    """Return the spans of one record, with offsets in code points.

    Args:
        text: The record's text.
        raw_spans: All spans of the record, which share one unit.
        unit: The unit of the offsets. If None, it is the unit in which each span matches its term
            or, without a term, covers complete words.

    Raises:
        AbsaError: The units give different spans, and several of them or none match the text.
    """
    in_html = any(span.in_html for span in raw_spans)
    if not raw_spans or (text.isascii() and "\r\n" not in text):
        unit = unit or next(iter(_UNIT_PATTERNS))  # All units agree, so skip the inference.
    if not unit:
        spans_by_unit = {
            name: _convert_spans(text, raw_spans, name, in_html) for name in _UNIT_PATTERNS
        }
        spans = spans_by_unit[_infer_unit(text, spans_by_unit)]
    else:
        spans = _convert_spans(text, raw_spans, unit, in_html)
    return [Span(_get_term(text, span), span.start, span.end, span.confidence) for span in spans]


def _convert_spans(text: str, spans: Sequence[RawSpan], unit: str, in_html: bool) -> list[RawSpan]:
    patterns = [*_UNIT_PATTERNS[unit], _MARKUP] if in_html else _UNIT_PATTERNS[unit]
    if not patterns or not spans:
        return list(spans)
    # The offsets of the matches in `unit`, and the shift to code points after each match.
    starts, ends, shifts = [], [], [0]
    for match in re.finditer("|".join(patterns), text):
        length = _GROUP_LENGTHS[str(match.lastgroup)]
        starts.append(match.start() - shifts[-1])
        ends.append(starts[-1] + length)
        shifts.append(shifts[-1] + len(match[0]) - length)
    return [
        replace(
            span,
            start=span.start + shifts[bisect_right(ends, span.start)],
            end=span.end + shifts[bisect_left(starts, span.end)],
        )
        for span in spans
    ]


def _infer_unit(text: str, spans_by_unit: Mapping[str, Sequence[RawSpan]]) -> str:
    # A span that is equal in every unit is no evidence, even if it splits a word.
    differing_indices = [
        index
        for index, conversions in enumerate(zip(*spans_by_unit.values(), strict=True))
        if len(set(conversions)) > 1
    ]
    matching_units = [
        unit
        for unit, spans in spans_by_unit.items()
        if all(_matches_text(text, spans[index]) for index in differing_indices)
    ]
    # Units that give the same spans after trimming are one candidate.
    unit_by_offsets: dict[tuple[tuple[int, int], ...], str] = {}
    for unit in matching_units or spans_by_unit:
        offsets = tuple(_trim_span(text, spans_by_unit[unit][index]) for index in differing_indices)
        unit_by_offsets.setdefault(offsets, unit)
    if len(unit_by_offsets) > 1:
        candidates = "; ".join(
            f"{unit} gives {_format_spans(text, offsets)}"
            for offsets, unit in unit_by_offsets.items()
        )
        raise AbsaError(
            f"the offsets fit {'several units' if matching_units else 'no unit'}: {candidates}. "
            "Name the unit with --offset-unit."
        )
    return next(iter(unit_by_offsets.values()))


def _format_spans(text: str, offsets: Sequence[tuple[int, int]]) -> str:
    return ", ".join(f'"{text[start:end]}" at {start}-{end}' for start, end in offsets[:3])


def _get_term(text: str, span: RawSpan) -> str:
    """Return the stated term only if it differs from the text, so that validation reports it."""
    if span.term is None or _matches_text(text, span):
        return text[span.start : span.end]
    return span.term


def _matches_text(text: str, span: RawSpan) -> bool:
    substring = text[span.start : span.end]
    if span.end > len(text) or not substring.strip():
        return False
    if span.term is None:
        return not any(is_inside_word(text, offset) for offset in _trim_span(text, span))
    if span.in_html:
        substring = html.unescape(re.sub("<[^<>]*>", "", substring))
    return substring.casefold().split() == span.term.casefold().split()


def _trim_span(text: str, span: RawSpan) -> tuple[int, int]:
    substring = text[span.start : span.end]
    start = span.start + len(substring) - len(substring.lstrip())
    return start, start + len(substring.strip())
