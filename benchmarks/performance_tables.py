"""Formats benchmark results as Markdown tables, and writes them into docs/performance.md."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from absa.tracking.environment import collect_environment
from absa.utils.processes import get_core_count
from measure import ResourceUsage

DOCUMENT_PATH = Path(__file__).parents[1] / "docs" / "performance.md"


def format_markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return `header` and `rows` as a Markdown table."""
    header_line, *row_lines = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    return "\n".join([header_line, "|---" * len(header) + "|", *row_lines])


def format_memory(usage: ResourceUsage) -> str:
    """Return the peak memory of `usage` in GB, or in MB if it is below 100 MB."""
    if usage.megabytes < 100:
        return f"{usage.megabytes:.0f} MB"
    return f"{usage.megabytes / 1000:.1f} GB"


def publish_table(name: str, table: str) -> None:
    """Print `table`, and write it between the markers `<!-- name -->` and `<!-- end -->`."""
    processor = collect_environment()["processor"]
    section = f"\n{table}\n\nOn {get_core_count()} cores of {processor}.\n\n"
    print(section)
    section_pattern = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    before, after = section_pattern.split(DOCUMENT_PATH.read_text("utf-8"))
    DOCUMENT_PATH.write_text(before + section + after, "utf-8")
