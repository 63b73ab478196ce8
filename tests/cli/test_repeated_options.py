import click
import pytest

from absa.cli.entry_point import entry_point
from absa.cli.main import cli
from absa.cli.repeated_options import reject_repeated_options


def iter_options(command, path=()):
    """Yield the command path and the option, for each non-flag option under `command`."""
    for parameter in command.params:
        if isinstance(parameter, click.Option) and not parameter.is_flag:
            yield path, parameter
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from iter_options(subcommand, (*path, name))


def test_every_command_rejects_repeated_single_value_options(command):
    rejected_options = set()
    for path, option in iter_options(cli):
        flag = option.opts[0]
        arguments = [flag, *["a=1"] * option.nargs, flag, *["b=2"] * option.nargs]
        if option.multiple:
            reject_repeated_options(cli, [*path, *arguments])
            continue
        message = command(*path, *arguments, status=2).stderr
        assert f"Option {'/'.join(option.opts)} was given 2 times" in message
        assert f" {' '.join(path)} [OPTIONS]" in message
        rejected_options.add((*path, flag))
    assert rejected_options > {
        ("train", "--dataset"),
        ("data", "fetch", "--mirror"),
        ("search", "--seed"),
    }


def test_every_entry_point_rejects_repeated_single_value_options(command):
    command_names = entry_point.params[0].type.choices
    options = [
        (path[0], option.opts[0])
        for path, option in iter_options(cli)
        if path[0] in command_names and not option.multiple
    ]
    assert ("train", "--seed") in options
    for name, flag in options:
        message = command("entry-point", name, "argument", flag, 1, flag, 2, status=2).stderr
        assert f"Option {flag} was given 2 times" in message


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("train mfe-crf --seed=1 --json --seed 2", "--seed was given 2 times"),
        ("train mfe-crf --set k=1 --set c1=1 --set k=2", '--set sets "k" 2 times'),
        ("search mfe_crf_k --set c1=1 --set c1=2", '--set sets "c1" 2 times'),
        ("entry-point train mfe-crf --k 1 --set k=2", '--set sets "k" 2 times'),
        ("train mfe-crf --seed 1 --set seed=2", "--seed 1 and --set seed=2"),
        ("train mfe-crf --sed 1 --sed 2", "No such option"),
    ],
)
def test_error_names_conflicting_options(command, arguments, expected):
    assert expected in command(*arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "train mfe-crf --json --json",
        "train mfe-crf --register --seed --seed 1",
        "train --seed 1 -- --seed",
    ],
)
def test_flags_and_values_that_resemble_options_are_accepted(arguments):
    assert reject_repeated_options(cli, arguments.split()) is None


def test_opposite_flags_are_rejected():
    command = click.Command("paint", params=[click.Option(["--colour/--no-colour"])])
    with pytest.raises(click.UsageError, match="--colour/--no-colour was given 2 times"):
        reject_repeated_options(command, ["--colour", "--no-colour"])
