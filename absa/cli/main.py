"""The `absa` command group and the process's entry point."""

import signal
import sys
import traceback
from typing import Any, override

import click

from absa.cli.cache import cache
from absa.cli.compare import compare
from absa.cli.data import data
from absa.cli.entry_point import entry_point
from absa.cli.evaluate import evaluate
from absa.cli.neighbours import neighbours
from absa.cli.predict import predict
from absa.cli.repeated_options import reject_repeated_options
from absa.cli.reproduce import reproduce
from absa.cli.runs import runs
from absa.cli.score import score
from absa.cli.search import search
from absa.cli.summarise import summarise
from absa.cli.tables import tables
from absa.cli.train import train
from absa.cli.ui import ui
from absa.utils.errors import AbsaError, format_error, redact_credentials
from absa.utils.process_tuning import tune_process
from absa.utils.version import __version__

_COMMANDS = (
    cache,
    compare,
    data,
    entry_point,
    evaluate,
    neighbours,
    predict,
    reproduce,
    runs,
    score,
    search,
    summarise,
    tables,
    train,
    ui,
)
_INTERRUPTED_EXIT_STATUS = 128 + signal.SIGINT.value


class _RootGroup(click.Group):
    """Rejects repeated options, shows progress, and reports user errors without a traceback."""

    @override
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            reject_repeated_options(command, arguments, ctx)
        return name, command, arguments

    @override
    def invoke(self, ctx: click.Context) -> Any:
        from absa.utils.console import ConsoleCallback
        from absa.utils.progress import use_callbacks

        try:
            with use_callbacks(ConsoleCallback()):
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click exits silently, as a command that is piped into `head` should.
        except AbsaError as error:
            raise click.ClickException(format_error(error)) from None
        except OSError as error:
            raise click.ClickException(redact_credentials(str(error))) from None
        except KeyboardInterrupt:
            click.echo("Interrupted. Run the same command again to resume a long job.", err=True)
            ctx.exit(_INTERRUPTED_EXIT_STATUS)


@click.group(
    cls=_RootGroup, commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="absa-lab")
def cli() -> None:
    """Train, compare and apply models for aspect term extraction.

    An aspect term names what a review talks about, such as "keys" in "The keys feel cheap". To get
    started, run `absa train beeae`, which trains a model on the bundled sample dataset.
    """


def main() -> None:
    """Configure this process, run the command in `sys.argv`, and exit with its status."""
    tune_process()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, _raise_keyboard_interrupt)
    try:
        cli(prog_name="absa")
    except Exception:
        # A library's error message may contain a URL with credentials.
        sys.exit(redact_credentials(traceback.format_exc()))


def _raise_keyboard_interrupt(signal_number: int, frame: object) -> None:
    # After Ctrl-C, `mlflow run` also sends SIGTERM, which must not interrupt the cleanup.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt
