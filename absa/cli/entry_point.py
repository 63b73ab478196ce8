"""`absa entry-point`: the hidden command through which `mlflow run` starts the others."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import batched

import click

from absa.cli.repeated_options import reject_repeated_options
from absa.cli.reproduce import reproduce
from absa.cli.search import search
from absa.cli.tables import tables
from absa.cli.train import train
from absa.utils.errors import AbsaError, redact_credentials

_COMMANDS = {"train": train, "search": search, "reproduce": reproduce, "tables": tables}
_RUN_ID_VARIABLE = "MLFLOW_RUN_ID"


@click.command("entry-point", hidden=True, context_settings={"ignore_unknown_options": True})
@click.argument("command_name", type=click.Choice(list(_COMMANDS)))
@click.argument("argument")
@click.argument("parameters", nargs=-1, type=click.UNPROCESSED)
def entry_point(command_name: str, argument: str, parameters: Sequence[str]) -> None:
    """Run a command for an entry point of the MLproject file.

    ARGUMENT is the command's model, search space or experiment. MLflow passes each `-P key=value`
    as `--key value`. A key that is not an option of the command sets a model parameter.
    """
    command = _COMMANDS[command_name]
    options = _translate_parameters(command, parameters)
    reject_repeated_options(command, options, click.get_current_context().parent)
    # Remove the variable, or MLflow in the worker processes would also write to that run.
    launched_run_id = os.environ.pop(_RUN_ID_VARIABLE, None)
    if launched_run_id:
        _change_to_caller_directory(launched_run_id)
    # The commands receive `obj` through `click.pass_obj`, and log to the run that MLflow created.
    with command.make_context(
        f"absa {command_name}", [*options, "--", argument], obj=launched_run_id
    ) as ctx:
        command.invoke(ctx)


def _translate_parameters(command: click.Command, parameters: Sequence[str]) -> list[str]:
    """Convert MLflow's `--key value` pairs to the command-line options of `command`."""
    options_by_flag = {flag: option for option in command.params for flag in option.opts}
    arguments = []
    for flag, value in batched(parameters, 2, strict=True):
        key = flag.removeprefix("--")
        if redact_credentials(value) != value:
            raise AbsaError(
                f"MLflow has logged the password in -P {key} as a parameter of this run, so "
                "delete the run. Pass such a URL in ABSA_OPTUNA_STORAGE, which is never logged."
            )
        option = options_by_flag.get(flag)
        if isinstance(option, click.Option) and option.is_flag:
            if click.BOOL.convert(value, option, None):
                arguments.append(flag)
        elif option is None and "--set" in options_by_flag:
            arguments += ["--set", f"{key}={value}"]
        else:
            arguments += [flag, value]
    return arguments


def _change_to_caller_directory(run_id: str) -> None:
    """Change to the working directory of the `mlflow run` process that created `run_id`.

    MLflow starts an entry point in the project's directory, which for a Git URL is a temporary
    clone. Relative paths, including the tracking store's, must resolve as they do for the caller.
    """
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            if process.environ().get(_RUN_ID_VARIABLE) != run_id:
                os.chdir(process.cwd())
                return
