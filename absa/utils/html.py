"""Renders self-contained HTML pages from templates, with all values escaped."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from absa.utils.atomic import write_file_atomically

if TYPE_CHECKING:
    from jinja2 import Environment

_CONTEXT_CHARACTERS = 120
# Every page has this tag within its first `_HEAD_CHARACTERS` characters.
_GENERATOR_TAG = '<meta name="generator" content="absa-lab">'
_HEAD_CHARACTERS = 1000


def write_page(path: Path, template: str, **values: object) -> None:
    """Render absa/templates/`template`.html with `values`, and write it to `path` atomically."""
    page = _get_environment().get_template(f"{template}.html").render(values)
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_text(page, encoding="utf-8", errors="replace")


def write_table_page(
    path: Path, title: str, caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Write a page with one table to `path`. A cell that is a long list expands on a click."""
    write_page(path, "table", title=title, caption=caption, header=header, rows=rows)


def is_generated_page(path: Path) -> bool:
    """Return whether `path` is an existing file that `write_page` wrote."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        return _GENERATOR_TAG in file.read(_HEAD_CHARACTERS)


def split_with_context(text: str, start: int, end: int) -> tuple[str, str, str]:
    """Return the left context, `text[start:end]` and the right context, with "…" if truncated."""
    context_start, context_end = max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    left_context, right_context = text[context_start:start], text[end:context_end]
    if context_start > 0:
        left_context = f"…{left_context}"
    if context_end < len(text):
        right_context = f"{right_context}…"
    return left_context, text[start:end], right_context


@cache
def _get_environment() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("absa"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    return environment
