"""The result types of `extract`: lists that a notebook renders with their terms highlighted."""

from collections.abc import Iterable, Iterator
from html import escape

from absa.data.sentence import Span

_MAX_DISPLAYED_TEXTS = 100
# These classes stop MathJax from rendering the text between two "$" as a formula.
_PARAGRAPH_HTML = '<p class="tex2jax_ignore mathjax_ignore" style="white-space: pre-wrap">{}</p>'


class Terms(list[Span]):
    """The aspect terms of one text, in order.

    Attributes:
        text: The text that the spans' offsets refer to.
    """

    def __init__(self, spans: Iterable[Span] = (), text: str = "") -> None:
        super().__init__(spans)
        self.text = text

    def iter_segments(self) -> Iterator[tuple[str, Span | None]]:
        """Yield all of `text` in order: (term, span) for a term, and (text, None) between terms."""
        offset = 0
        for span in self:
            yield self.text[offset : span.start], None
            yield span.term, span
            offset = span.end
        yield self.text[offset:], None

    def _repr_html_(self) -> str:
        content = "".join(
            f'<mark title="{span.confidence}">{escape(text)}</mark>' if span else escape(text)
            for text, span in self.iter_segments()
        )
        # A lone surrogate can't be sent to a notebook as UTF-8.
        return _PARAGRAPH_HTML.format(content).encode(errors="replace").decode()


class Extraction(list[Terms]):
    """The aspect terms of each input text."""

    def _repr_html_(self) -> str:
        html = "".join(terms._repr_html_() for terms in self[:_MAX_DISPLAYED_TEXTS])
        if len(self) > _MAX_DISPLAYED_TEXTS:
            html += f"<p>and {len(self) - _MAX_DISPLAYED_TEXTS:,} more texts</p>"
        return html
