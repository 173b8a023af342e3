"""Run the command of this tree or of an earlier one, to compare the two."""

import compileall
import sys
from functools import cache
from pathlib import Path

THIS_TREE = Path(__file__).parents[1]


@cache
def command_of(tree: Path) -> tuple[str, ...]:
    """Give the `fraudlang` command of a source tree, compiled as an installation would be."""
    compileall.compile_dir(tree / "fraudlang", quiet=1)
    return "env", f"PYTHONPATH={tree.absolute()}", sys.executable, "-P", "-m", "fraudlang"
