import click
import pytest
from click.testing import CliRunner

from fraudlang.cli import commands
from fraudlang.cli.repeats import refuse_repeats


def single_valued_options(command, path=()):
    for option in command.params:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            yield pytest.param(path, option, id=" ".join([*path, option.opts[0]]))
    for name, below in getattr(command, "commands", {}).items():
        yield from single_valued_options(below, (*path, name))


@pytest.mark.parametrize(("path", "option"), list(single_valued_options(commands)))
def test_every_option_refuses_a_second_value(path, option):
    name = max(option.opts, key=len)
    result = CliRunner().invoke(commands, [*path, f"{name}=1", option.opts[-1], "2"])
    assert result.exit_code == 2
    assert f"{name} takes one value, but got '1' and '2'" in result.stderr


def test_repeats_that_lose_nothing_are_allowed():
    @click.command()
    @click.argument("words", nargs=-1)
    @click.option("--one")
    @click.option("--many", multiple=True)
    @click.option("--flag", is_flag=True)
    def show(words, one, many, flag):
        print(one, *many, flag, *words)

    refuse_repeats(group := click.Group(commands=[show]))
    line = "show --one a --one a --many --one --many c --flag --flag -- --one b"
    assert CliRunner().invoke(group, line).stdout == "a --one c True --one b\n"
