"""`absa summarise`: rank the aspects in a file of predictions."""

from pathlib import Path
from typing import Any

import click

from absa.cli.options import (
    PATH,
    add_read_options,
    check_output_is_not_input,
    force_option,
    make_read_options,
)
from absa.cli.output import echo_table, replace_control_characters
from absa.utils.errors import AbsaError
from absa.utils.outputs import check_output_directory, guard_output

_MAX_PRINTED_ASPECTS = 10


@click.command()
@click.argument("input_path", metavar="FILE", type=PATH)
@click.option(
    "--out",
    "output_path",
    type=PATH,
    default="summary.html",
    show_default=True,
    help="The HTML page to write, or a directory for it. The CSV file gets the same name, with the "
    "suffix .csv.",
)
@force_option
@add_read_options()
def summarise(input_path: Path, output_path: Path, force: bool, **read_values: Any) -> None:
    """Rank aspects by the number of reviews that mention them.

    FILE is the output of `absa predict`, or any labelled file. The command prints the most frequent
    aspects, and writes the ranking as an HTML page and as a CSV file.
    """
    from absa.data.formats import read_sentences
    from absa.prediction.summary import AspectSummary
    from absa.utils import progress

    if output_path.suffix.lower() not in (".html", ".csv"):
        if output_path.suffix and not output_path.is_dir():
            raise AbsaError(
                f"{output_path}: expected the suffix .html or .csv, but found "
                f"{output_path.suffix}. Change the suffix or, for a directory, create it first."
            )
        check_output_directory(output_path)
        output_path /= "summary"
    page_path, csv_path = output_path.with_suffix(".html"), output_path.with_suffix(".csv")
    for path in (page_path, csv_path):
        check_output_is_not_input(input_path, path)
    read_options = make_read_options(read_values | {"keep_repeats": True})
    with (
        guard_output(page_path, "summarise", force),
        guard_output(csv_path, "summarise", force),
        progress.track_stage("summarise"),
    ):
        summary = AspectSummary.from_records(read_sentences(input_path, read_options))
        summary.write_page(page_path, input_path.name)
        summary.write_csv(csv_path)
    rows = [
        [
            replace_control_characters(aspect.name),
            aspect.review_count,
            summary.get_review_percentage(aspect),
        ]
        for aspect in summary.aspects[:_MAX_PRINTED_ASPECTS]
    ]
    echo_table(["Aspect", "reviews", "%"], rows)
    click.echo(f"Page: {page_path}\nCSV:  {csv_path}")
