"""Validated types for the fields of requests."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fraudlang.store.copying import storable
from fraudlang.store.identity import LONGEST_ID

# With a limit on its length, pydantic refuses a text that has a lone surrogate.
Identifier = Annotated[str, Field(max_length=4 * LONGEST_ID), AfterValidator(storable)]
Reason = Annotated[str, Field(max_length=200), AfterValidator(storable), AfterValidator(str.strip)]
Note = Annotated[str, Field(max_length=2000), AfterValidator(storable), AfterValidator(str.strip)]
Number = Annotated[int, Field(ge=0, le=2**53)]  # in the log of verdicts
