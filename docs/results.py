"""Generate results.md and its charts from the bundled export of runs. `make docs` runs this."""

from collections.abc import Sequence
from pathlib import Path

from absa.experiments.cells import RunIndex
from absa.experiments.definition import load_experiments
from absa.reports.document import Section
from absa.reports.output import render_markdown_report
from absa.reports.report import build_report
from absa.tracking.export import get_bundled_export_path, read_export

DOCS_DIRECTORY = Path(__file__).parent
IMAGE_PREFIX = "images/results/"
PREAMBLE = """\
# Results

`make docs` generates this page from our runs in `experiments/runs.jsonl.gz`. To explore them, run
`absa runs import`, then `absa tables` or `absa ui`; `absa reproduce all` repeats them.
[Experiments and tables](experiments.md) explains the cells and the tests, and
[Speed and memory](performance.md) names the hardware."""


def build_sections() -> list[Section]:
    """Return the report of all bundled experiments."""
    return build_report(load_experiments(), RunIndex(read_export(get_bundled_export_path())))


def render_page(sections: Sequence[Section]) -> str:
    """Return the content of results.md for `sections`."""
    return render_markdown_report(sections, PREAMBLE, IMAGE_PREFIX)


def main() -> None:
    """Write results.md, and replace the images of its charts."""
    report = build_sections()
    (DOCS_DIRECTORY / "results.md").write_text(render_page(report), encoding="utf-8")
    image_directory = DOCS_DIRECTORY / IMAGE_PREFIX
    image_directory.mkdir(exist_ok=True)
    for path in image_directory.iterdir():
        path.unlink()
    for section in report:
        for chart in section.charts:
            (image_directory / f"{chart.name}.png").write_bytes(chart.png)


if __name__ == "__main__":
    main()
