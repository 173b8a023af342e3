"""The blocks that weigh an event's text. A new one is a file here with a subclass of `Block`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from fraudlang.arrays import Floats, Integers
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.pretrained.source import Source
from fraudlang.language.vectors import WordVectors
from fraudlang.models.text.pooled.regression import Sample


class Material(NamedTuple):
    """What a block may know of the corpus and the recipe. Labels come only with a `Sample`."""

    parses: Sequence[Parse]
    batches: Sequence[Dependencies]
    without: Sequence[str]
    encoded: bool
    word_vectors: Callable[[Integers], WordVectors]  # learned from these rows
    checkpoint: Source | None = None  # to fine-tune


class Block(Protocol):
    """A frozen dataclass of fitted weights. Its fields are saved, if all are arrays or numbers."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    name: ClassVar[str]
    worth: ClassVar[float]  # its expected share of the blend, which held-out events then move
    switches: ClassVar[tuple[str, ...]]  # what `--without` calls it, or its parts
    place: ClassVar[float] = np.inf  # saved blends are in the order of place, and then of name
    augmented: ClassVar[bool] = False  # whether its material ends with the `augmenting` copies
    bias: float

    @classmethod
    def wanted(cls, material: Material) -> bool:
        return not set(cls.switches) <= set(material.without)

    @classmethod
    def prepare(cls, material: Material) -> Any:
        """Do the work that all folds share, for `fit`. Nothing may be learned here."""
        return material

    @classmethod
    def fit(cls, prepared: Any, sample: Sample) -> Self: ...

    def weigh(self, dependencies: Dependencies) -> Floats:
        """Two weights for each dependency: one for anywhere, and one for the opening words."""

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(*(arrays[field.name][()] for field in fields(cls)))


@cache
def all_blocks() -> list[type[Block]]:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return sorted(Block.__subclasses__(), key=lambda block: (block.place, block.name))
