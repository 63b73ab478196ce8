"""Splits predicted spans at characters that no aspect term contains.

A tokenizer may keep "food!Service" or a word and its emoji as one token, so tags alone cannot
express these boundaries. No train or dev term of the SemEval datasets contains any of them.
"""

from collections.abc import Iterable
from dataclasses import replace

import regex

from absa.data.sentence import Span

_SEPARATOR = r"""
    (?: [!?\N{FULLWIDTH EXCLAMATION MARK}\N{FULLWIDTH QUESTION MARK}¡¿。…] | \.{2,}
    | [:;] -? [()DP] (?!\w)                 # An emoticon.
    | (?<!&\#?\w+) ;                        # Not the end of an HTML entity, as in "&amp;".
    | (?<!\d) : | : (?!\d)                  # Not a ratio, as in "16:9".
    | (?<=\p{Ll}{3}) \. (?=\p{Lu}\p{Ll})    # "food.Service", but not "St.Louis" or "ASP.NET".
    | [\d\#*] \uFE0F? \u20E3                # A keycap emoji.
    | (?![©®™]) (?=[\p{Extended_Pictographic}\p{Emoji_Presentation}★☆]) \X
    )
"""
_BOUNDARY = regex.compile(rf"(?: {_SEPARATOR} [\s\p{{C}}]* )+", regex.VERBOSE)


def split_spans(spans: Iterable[Span]) -> list[Span]:
    """Split spans at clause punctuation and emoji, which are left out.

    Args:
        spans: The predicted spans of one text.

    Returns:
        The spans in order. Each part of a split span keeps the span's confidence. A part without
        a letter or digit is dropped.
    """
    return [part for span in spans for part in _split_span(span)]


def _split_span(span: Span) -> list[Span]:
    boundaries = [match.span() for match in _BOUNDARY.finditer(span.term)]
    if not boundaries:
        return [span]
    parts, offset = [], 0
    for boundary_start, boundary_end in [*boundaries, (len(span.term), len(span.term))]:
        term, start = span.term[offset:boundary_start].rstrip(), span.start + offset
        if any(character.isalnum() for character in term):
            parts.append(replace(span, term=term, start=start, end=start + len(term)))
        offset = boundary_end
    return parts
