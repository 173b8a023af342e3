"""Send this very package to the executors, so that they cannot score with another version."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark import SparkContext

_PACKAGE = Path(__file__).parents[2]
_SHIPPED = "fraudlang-package"


@dataclass(frozen=True)
class Rebuilt:
    """A value that an executor unpickles as `build(parts)`."""

    build: Callable[[Any], Any]
    parts: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return self.build, (self.parts,)


def ship_package(context: SparkContext) -> None:
    # Workers put these on their path, from Spark's folder of files unless they are absolute.
    # The public `addPyFile` takes only a zip, inside which the parser could not open its weights.
    includes = context._python_includes
    assert includes is not None
    in_one_process = re.fullmatch(r"local(\[.*\])?", context.master or "")
    place = str(_PACKAGE.parent) if in_one_process else _SHIPPED
    if place in includes:
        return
    if not in_one_process:
        archive = Path(context._temp_dir, f"{_SHIPPED}.zip")  # Spark deletes it when it stops
        with zipfile.ZipFile(archive, "w", strict_timestamps=False) as packed:
            for file in _PACKAGE.rglob("*"):
                if file.is_file() and file.suffix != ".pyc":
                    packed.write(file, file.relative_to(_PACKAGE.parent))
        context.addArchive(f"{archive.as_uri()}#{_SHIPPED}")
    includes.append(place)
