"""Refuse an option that is given twice, where click would keep only the last value."""

from copy import copy

import click


def refuse_repeats(group: click.Command) -> None:
    """Make two values for a single-valued option a usage error, in `group` and all below it."""
    _check_before_parsing(group)
    for command in getattr(group, "commands", {}).values():
        refuse_repeats(command)


def _check_before_parsing(command: click.Command) -> None:
    parse_args = command.parse_args

    def checked(ctx: click.Context, args: list[str]) -> list[str]:
        # Parse once with copies of the options that keep every value.
        parameters = [copy(parameter) for parameter in command.params]
        singles = [
            option
            for option in parameters
            if isinstance(option, click.Option) and not (option.multiple or option.count)
        ]
        for option in singles:
            option.multiple = True
        given, _, _ = click.Command(None, params=parameters).make_parser(ctx).parse_args(list(args))
        for option in singles:
            first, *others = dict.fromkeys(given.get(option.name or "", [None]))
            if others and not ctx.resilient_parsing:
                name = max(option.opts, key=len)
                ctx.fail(f"{name} takes one value, but got {first!r} and {others[0]!r}. Give one.")
        return parse_args(ctx, args)

    command.parse_args = checked  # type: ignore[method-assign]
