"""Read the commands in a page of the manual, and compare what they print with the page."""

import re
import shlex
from typing import NamedTuple

import pytest

_BLOCK = re.compile(r"^```console\n(?P<console>(?s:.*?))^```|^    (?P<bare>fraudlang .*)", re.M)
_DECIMAL = r"(?<![\w.])[-+]?\d+\.\d+"


class Step(NamedTuple):
    arguments: list[str]
    shown: str | None  # None where the page gives the command without its output


def steps_in(page):
    """List the `fraudlang` commands of a page in order, indented or in `console` blocks."""
    steps = []
    for block in _BLOCK.finditer(page):
        if block["bare"]:
            steps.append(Step(_arguments(block["bare"]), None))
            continue
        for part in re.split(r"^\$ ", block["console"], flags=re.M)[1:]:
            command, _, shown = part.partition("\n")
            steps.append(Step(_arguments(command), shown))
    return steps


def assert_printed_as_shown(printed, shown):
    """Compare word for word. `...` stands for anything, and decimals may differ a little."""
    pattern = ".*?".join(
        f"({_DECIMAL})".join(map(re.escape, re.split(_DECIMAL, part.strip())))
        for part in " ".join(shown.split()).split("...")
    )
    found = re.fullmatch(pattern, " ".join(printed.split()))
    assert found, f"The page shows:\n{shown}\nThe command printed:\n{printed}"
    expected = [float(number) for number in re.findall(_DECIMAL, shown)]
    assert list(map(float, found.groups())) == pytest.approx(expected, rel=0.2, abs=0.02), printed


def _arguments(command):
    program, *arguments = shlex.split(command, comments=True)
    assert program == "fraudlang"
    return arguments
