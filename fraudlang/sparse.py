"""Import `scipy.sparse` on first use. That takes a third of a second, and scoring needs none."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scipy.sparse import *  # noqa: F403
    from scipy.sparse import csr_array

type Matrix = csr_array  # for annotations that Python evaluates, as in a named tuple


def __getattr__(name: str) -> Any:
    if name.startswith("__"):  # which the import system itself asks for
        raise AttributeError(name)
    return getattr(import_module("scipy.sparse"), name)
