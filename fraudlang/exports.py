"""A package's public names, imported on first use so that callers pay only for what they need."""

from collections.abc import Callable, Mapping
from importlib import import_module


def on_first_use(package: str, homes: Mapping[str, str]) -> Callable[[str], object]:
    """The package's `__getattr__`. `homes` gives each name's module within fraudlang."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"fraudlang.{homes[name]}")
        return module if homes[name] == name else getattr(module, name)

    return find
