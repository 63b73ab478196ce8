"""Rejects a repeated option, for which Click would silently keep only the last value."""

from collections import Counter
from collections.abc import Sequence

import click

from absa.cli.options import KEY_VALUE_METAVAR


def reject_repeated_options(
    command: click.Command, arguments: Sequence[str], parent: click.Context | None = None
) -> None:
    """Check the arguments of a command and of the subcommand that they select.

    Args:
        command: The command or group that will parse `arguments`.
        arguments: The command line after the command's name.
        parent: The context of the enclosing group, for the usage line.

    Raises:
        click.UsageError: A single-value option, or a key of a KEY=VALUE option, is repeated.
    """
    # Resilient parsing converts no value and raises no error: the real parse reports those.
    ctx = click.Context(
        command, parent, command.name, resilient_parsing=True, **command.context_settings
    )
    values, remaining_arguments, occurrences = command.make_parser(ctx).parse_args(list(arguments))
    for option, count in Counter(occurrences).items():
        if not isinstance(option, click.Option) or count == 1:
            continue
        flag = "/".join([*option.opts, *option.secondary_opts])
        if _holds_single_value(option):
            ctx.fail(f"Option {flag} was given {count} times, but takes one value. Give it once.")
        if option.metavar == KEY_VALUE_METAVAR:
            assignments = values[str(option.name)]
            keys = Counter(assignment.partition("=")[0].strip() for assignment in assignments)
            [(key, key_count)] = keys.most_common(1)
            if key_count > 1:
                ctx.fail(f'Option {flag} sets "{key}" {key_count} times. Set each key once.')
    if isinstance(command, click.Group) and remaining_arguments:
        name, *subcommand_arguments = remaining_arguments
        if subcommand := command.get_command(ctx, name):
            reject_repeated_options(subcommand, subcommand_arguments, ctx)


def _holds_single_value(option: click.Option) -> bool:
    """Return whether repeating `option` discards a value, as in `--x --no-x` but not `--x --x`."""
    if option.multiple or option.count:
        return False
    return not option.is_flag or bool(option.secondary_opts)
