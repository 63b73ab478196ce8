"""`absa predict`: extract aspect terms with a trained model."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from absa import api
from absa.cli.options import (
    PATH,
    add_read_options,
    check_output_is_not_input,
    force_option,
    make_read_options,
)
from absa.cli.output import replace_control_characters
from absa.utils.errors import AbsaError
from absa.utils.outputs import guard_output

if TYPE_CHECKING:
    from absa.data.formats import ReadOptions
    from absa.data.sentence import Span


@click.command()
@click.argument("model_uri")
@click.argument("input_path", metavar="[FILE]", type=PATH, required=False)
@click.option(
    "--text", "texts", multiple=True, help="A text to process instead of FILE. May be repeated."
)
@click.option(
    "--out",
    "output_path",
    type=PATH,
    default="-",
    help="The output file. Its suffix selects the format: .jsonl, .json, .csv, .conll or .xml. "
    "Default: standard output.",
)
@force_option
@add_read_options(labelled=False)
def predict(
    model_uri: str,
    input_path: Path | None,
    texts: Sequence[str],
    output_path: Path,
    force: bool,
    **read_values: Any,
) -> None:
    """Extract aspect terms from reviews with a trained model.

    MODEL_URI is a saved model's directory, a run ID, a registered model's name, or a runs:/ or
    models:/ URI.

    FILE is plain text, CSV, Excel, JSON, Parquet or another supported format, which is detected.
    Use - for standard input. Invalid records are reported and skipped, and make the exit status 1.
    With --out, an interrupted job resumes when you run the same command again.
    """
    if bool(input_path) == bool(texts):
        raise click.UsageError("Give either FILE or --text.")
    if input_path is None:
        with guard_output(output_path, "predict", force):
            _predict_texts(model_uri, texts, output_path)
    else:
        read_options = make_read_options(read_values, labelled=False)
        _predict_file(model_uri, input_path, output_path, read_options, force)


def _predict_file(
    model_uri: str, input_path: Path, output_path: Path, read_options: ReadOptions, force: bool
) -> None:
    from absa.prediction.job import predict_file
    from absa.tracking.model_uris import open_model_directory

    check_output_is_not_input(input_path, output_path)
    open_model = partial(open_model_directory, model_uri)
    with guard_output(output_path, "predict", force):
        statistics = predict_file(open_model, input_path, output_path, read_options)
        error = AbsaError(
            f"Invalid records, listed above: {statistics.invalid_count:,}. "
            f"Valid records written: {statistics.valid_count:,}."
        )
        if statistics.are_all_invalid:
            # Nothing was written, so the guard must not record the existing file as an output.
            raise error
    if statistics.invalid_count:
        raise error


def _predict_texts(model_uri: str, texts: Sequence[str], output_path: Path) -> None:
    from absa.data.formats import get_writer, write_sentences
    from absa.data.sentence import Sentence

    get_writer(output_path)  # Reject an unsupported suffix before loading the model.
    predictions = api.load(model_uri).extract(texts)
    if str(output_path) == "-" and sys.stdout.isatty():
        for spans in predictions:
            _echo_highlighted(spans.iter_segments(), spans)
        return
    sentences = (
        Sentence(str(number), spans.text, tuple(spans))
        for number, spans in enumerate(predictions, start=1)
    )
    write_sentences(sentences, output_path)


def _echo_highlighted(segments: Iterable[tuple[str, Span | None]], spans: Iterable[Span]) -> None:
    """Print a text with its terms highlighted, and then each term with its confidence."""
    for segment, span in segments:
        is_term = span is not None
        click.secho(replace_control_characters(segment), bold=is_term, reverse=is_term, nl=False)
    click.echo()
    for span in spans:
        click.echo(f"  {replace_control_characters(span.term)} ({span.confidence:.2f})")
    click.echo()
