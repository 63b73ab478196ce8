"""Splits a text of any length into sentences of bounded length."""

import re
from collections.abc import Iterator

# In characters. The limit keeps the parser's memory small and its run time linear.
MAX_SENTENCE_LENGTH = 2000

_SENTENCE_END = re.compile(
    r"""
    (?<! \b[A-Z]\. ) (?<! \b(?:Dr|Mr|Ms|Mt|St|vs)\. ) (?<! \bMrs\. )
    (?<= [.!?] ) ["')\]]? \s+ (?= ["'(\[]? [A-Z] )
    | \n [^\S\n]* \n
    """,
    re.VERBOSE,
)
# Where to break a run-on sentence, from the least likely to be inside a term to the most.
_BREAK_PATTERNS = (
    re.compile(r"[.!?;\n]\s"),
    re.compile(r",\s"),
    re.compile(r"\s(?=(?:the|but|was|is|are|were|it|i|we|so|because)\s)", re.IGNORECASE),
    re.compile(r"\s"),
    re.compile(r"\W"),
)


def iter_sentence_offsets(text: str) -> Iterator[tuple[int, int]]:
    """Yield the (start, end) offsets of the sentences of `text`, in order.

    The sentences cover all of `text` except the whitespace between them. A sentence that exceeds
    `MAX_SENTENCE_LENGTH` is split into several.
    """
    start = 0
    for sentence_end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        while start < sentence_end:
            is_too_long = sentence_end - start > MAX_SENTENCE_LENGTH
            end = _find_last_break(text, start) if is_too_long else sentence_end
            segment = text[start:end]
            if segment.strip():
                yield end - len(segment.lstrip()), start + len(segment.rstrip())
            start = end


def find_enclosing_sentence(text: str, start: int, end: int) -> tuple[int, int]:
    """Return the offsets `start` and `end`, extended to the sentences of `text` that they touch."""
    enclosing_start, enclosing_end = start, end
    for sentence_start, sentence_end in iter_sentence_offsets(text):
        if sentence_start < end and start < sentence_end:
            enclosing_start = min(enclosing_start, sentence_start)
            enclosing_end = max(enclosing_end, sentence_end)
    return enclosing_start, enclosing_end


def _find_last_break(text: str, start: int) -> int:
    """Return the offset at which to end the overlong sentence that begins at `start`."""
    min_end, max_end = start + MAX_SENTENCE_LENGTH // 2, start + MAX_SENTENCE_LENGTH
    for pattern in _BREAK_PATTERNS:
        if matches := list(pattern.finditer(text, min_end, max_end)):
            return matches[-1].end()
    return max_end
