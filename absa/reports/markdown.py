"""Rendering of a report's sections as Markdown."""

import re
from collections.abc import Iterable

from absa.reports.document import Chart, Section, Table, TableCell

# Markdown's special characters. An underscore between two alphanumerics is not special.
_SPECIAL_CHARACTER = re.compile(r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])")


def render_markdown(section: Section, image_prefix: str = "") -> str:
    """Return `section` as Markdown, with `image_prefix` before the file name of each chart."""
    paragraphs = [f"## {escape_markdown(section.title)}", escape_markdown(section.text)]
    for block in section.blocks:
        caption = escape_markdown(block.caption)
        if isinstance(block, Chart):
            paragraphs += [f"![{block.name}]({image_prefix}{block.name}.png)", caption]
        else:
            heading = f"### {block.heading}" if block.heading else ""
            paragraphs += [heading, caption, _render_table(block), _render_notes(block)]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def escape_markdown(text: str) -> str:
    """Return `text` on one line, with Markdown's special characters escaped."""
    return _SPECIAL_CHARACTER.sub(r"\\\g<0>", " ".join(text.split()))


def _render_table(table: Table) -> str:
    if not table.rows:
        return ""
    lines = [_render_row(map(escape_markdown, table.header)), "|" + "---|" * len(table.header)]
    lines += [_render_row(_render_cell(table, cell) for cell in row) for row in table.rows]
    return "\n".join(lines)


def _render_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _render_cell(table: Table, cell: TableCell) -> str:
    text = escape_markdown(cell.text)
    if cell.link.startswith("#"):
        text = f"[{text}]({cell.link})"
    elif cell.link:
        text = f"[{text}](<{cell.link}>)"
    markers = table.format_markers(cell)
    return f"{text}<sup>{markers}</sup>" if markers else text


def _render_notes(table: Table) -> str:
    footnotes = (
        f"<sup>{marker}</sup> {escape_markdown(note)}" for note, marker in table.footnotes.items()
    )
    return " ".join([*map(escape_markdown, table.general_notes), *footnotes])
