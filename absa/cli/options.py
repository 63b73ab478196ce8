"""Options, parameter types and argument checks that several commands share."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from absa.utils.errors import AbsaError

if TYPE_CHECKING:
    from absa.data.formats import ReadOptions

type CommandFunction = Callable[..., Any]

PATH = click.Path(path_type=Path, allow_dash=True)
POSITIVE_INTEGER = click.IntRange(1)
KEY_VALUE_METAVAR = "KEY=VALUE"


def _parse_settings(
    ctx: click.Context, param: click.Parameter, assignments: Sequence[str]
) -> dict[str, str]:
    settings = {}
    for assignment in assignments:
        key, separator, value = assignment.partition("=")
        if not separator:
            raise click.BadParameter(f'expected KEY=VALUE, such as k=100, but got "{assignment}".')
        settings[key.strip()] = value
    return settings


def _validate_encoding(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    from absa.data.formats.source import check_encoding

    return None if name is None else check_encoding(name)


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
force_option = click.option(
    "--force",
    is_flag=True,
    help="Replace any existing output file. Without this option, only an unedited earlier output "
    "of this command is replaced.",
)
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar=KEY_VALUE_METAVAR,
    callback=_parse_settings,
    help="Set a model parameter. Nested keys are dotted, as in training.epochs. May be repeated.",
)
seeds_option = click.option(
    "--seeds",
    "seed_count",
    type=POSITIVE_INTEGER,
    metavar="N",
    help="Use seeds 0 to N-1 for each table cell. Default: as in the experiment.",
)
storage_option = click.option(
    "--storage",
    "storage_url",
    metavar="URL",
    help="The URL of Optuna's database. Default: ABSA_OPTUNA_STORAGE, or else optuna.db.",
)
workers_option = click.option(
    "--workers",
    "worker_count",
    type=POSITIVE_INTEGER,
    metavar="N",
    help="The number of parallel workers. Default: 1, or with --cluster all of its workers.",
)
cluster_option = click.option(
    "--cluster",
    "cluster_address",
    metavar="ADDRESS",
    help="Train on the Dask cluster whose scheduler has this address.",
)


def add_read_options(labelled: bool = True) -> Callable[[CommandFunction], CommandFunction]:
    """Return a decorator that adds the options for reading an ambiguous input file.

    Args:
        labelled: Also add the options that concern labels.

    Returns:
        The decorator. The command passes the options' values to `make_read_options`.
    """
    decorators = [
        click.option(
            "--column",
            metavar="NAME",
            help="The name or number of the column that holds the text. Default: detected.",
        ),
        click.option(
            "--sheet", metavar="NAME", help="The worksheet to read, if several have content."
        ),
        click.option(
            "--encoding",
            metavar="NAME",
            callback=_validate_encoding,
            help="The input's text encoding, such as cp1250. Default: detected.",
        ),
    ]
    if labelled:
        decorators += [
            click.option(
                "--label",
                "labels",
                metavar="NAME",
                multiple=True,
                help="The span label that marks aspect terms, if the file has several labels. "
                "May be repeated.",
            ),
            click.option(
                "--offset-unit",
                type=click.Choice(["code-points", "utf-16", "code-points-lf", "utf-16-lf"]),
                help="The unit in which the annotation tool counted offsets. With -lf, CRLF "
                "counts as one character. Default: detected.",
            ),
        ]

    def add_options(function: CommandFunction) -> CommandFunction:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return add_options


def make_read_options(values: Mapping[str, Any], labelled: bool = True) -> ReadOptions:
    """Return `ReadOptions` with the option `values`. Labels are read only if `labelled`."""
    from absa.data.formats import ReadOptions

    return ReadOptions(labelled, **values)


def check_output_is_not_input(input_path: Path, output_path: Path) -> None:
    """Raise `AbsaError` if `input_path` and `output_path` are the same file."""
    if input_path.exists() and output_path.exists() and input_path.samefile(output_path):
        raise AbsaError(
            f"The output {output_path} is the input file, which would be lost. "
            "Choose another output path."
        )
