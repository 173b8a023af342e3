"""Read a request's records as a small file would be read, but with absent columns as blanks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import JsonNumber, cell_text, replace_surrogates
from fraudlang.io.reading.columns import find_column, match_column
from fraudlang.io.reading.events import time_formats
from fraudlang.io.reading.formats import ColumnFormat
from fraudlang.io.reading.tables import open_table
from fraudlang.records import Columns

MOST_FIELDS = 1000
# These mean the same in every locale, so they need no settling.
_PLAIN = {
    "number": re.compile(r"-?[0-9]{1,15}|"),
    "date": re.compile(r"[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|"),
}


class Shape(NamedTuple):
    """Requests of one shape can be scored as one table."""

    header: tuple[str, ...]
    formats: tuple[ColumnFormat, ...]


class Request(NamedTuple):
    shape: Shape
    records: list[dict[str, str]]  # each with every column of the header
    absent: tuple[str, ...]  # columns that the model reads, and no record has


class Expected:
    """The columns that a model expects of a request."""

    def __init__(self, model: Any, account: str | None = None, time: str | None = None) -> None:
        self._model, self.formats = model, model.formats
        if model.kind == "text":
            own = model.columns
            self.columns = replace(
                own, id=own.id or "id", account=account or own.account, time=time or own.time
            )
            self.read, self.required = (*own.text, *own.features), own.text[: len(own.text) == 1]
            self.formats += tuple(time_formats(self.columns))
        else:
            roles = model.design.roles
            self.columns = Columns(id=roles.id or "id", account=account or roles.account)
            self.read = tuple(column.name for column in model.design.formats)
            vital = (roles.amount, roles.time, *roles.entities)
            self.required = tuple(name for name in self.read if name in vital)
        others = (self.columns.id, self.columns.account, self.columns.time)
        named = (*self.read, *others, *(column.name for column in self.formats))
        self.names = tuple(dict.fromkeys(filter(None, named)))
        self._spelling = lru_cache(256)(self._spell)

    def request(self, records: Sequence[Mapping[str, Any]], *, strict: bool) -> Request:
        """Read records. An unreadable number or date gets a status, or with `strict` an error."""
        given = [self._cells(place, record, len(records)) for place, record in enumerate(records)]
        present = dict.fromkeys(name for cells in given for name in cells)
        if len(present) > MOST_FIELDS + len(self.names):
            raise FraudlangError(f"The records have over {MOST_FIELDS:,} different fields.")
        blanks = dict.fromkeys((*present, *self.names), "")
        whole, formats = [blanks | cells for cells in given], self.formats
        doubtful = [
            own
            for own in formats
            if own.kind in _PLAIN
            and not all(self._is_plain(cells[own.name], own) for cells in whole)
        ]
        if doubtful:
            settled = dict(zip(doubtful, open_table(whole).settle(doubtful), strict=True))
            formats = tuple(settled.get(own, own) for own in formats)
            for own in settled.values() if strict else ():
                self._check(whole[0][own.name], own)
        absent = tuple(name for name in self.read if name not in present)
        return Request(Shape(tuple(blanks), formats), whole, absent)

    def _cells(self, place: int, record: Mapping[str, Any], count: int) -> dict[str, str]:
        where = f"Record {place + 1}: " * (count > 1)
        try:
            pairs = list(zip(self._spelling(tuple(record)), record.values(), strict=True))
            for name, value in pairs:
                if isinstance(value, dict | list) and name in self.names:
                    raise FraudlangError(f"The field {name!r} takes one value, not several.")
            cells = {n: own if type(own) is JsonNumber else cell_text(own) for n, own in pairs}
        except RecursionError:
            raise FraudlangError(f"{where}A field is nested too deeply.") from None
        except FraudlangError as error:
            raise FraudlangError(where + error.for_command) from None
        for own in self.formats:
            if own.decimal == "," and type(cells.get(own.name)) is JsonNumber:
                cells[own.name] = JsonNumber(cells[own.name].replace(".", ","))
        if not cells.get(id_column := self.columns.id or ""):
            # So that a retry is the same record, as a row number would not be.
            filled = sorted(pair for pair in cells.items() if pair[1])
            cells[id_column] = sha256(repr(filled).encode()).hexdigest()[:20]
        return cells

    def _spell(self, given: tuple[str, ...]) -> list[str]:
        """Give a record's names as the model spells them."""
        names = [replace_surrogates(name).strip() or "unnamed" for name in given]
        if len(names) > MOST_FIELDS or any(len(name) > MOST_FIELDS for name in names):
            raise FraudlangError(
                f"A record takes at most {MOST_FIELDS:,} fields, with short names."
            )
        found = {own: name for own in self.names if (name := match_column(names, own))}
        others = [name for name in names if name not in found.values()]
        if (own := self.columns.id or "") not in found and (usual := self._usual_id(others)):
            found[own] = usual
        texts = self.columns.text
        is_lacking = (len(texts) == 1 or self.columns.reads_subject) and texts[-1] not in found
        if is_lacking and (usual := find_column(others, "text")):
            found[texts[-1]] = usual
        absent = [name for name in self.read if name not in found]
        lacking = [name for name in absent if name in self.required]
        # With no text, or most of a row gone, it is more likely meant for another model.
        if set(texts) <= set(absent) and (texts or 2 * len(absent) > len(self.read)):
            lacking = list(texts) or absent
        if lacking:
            raise FraudlangError(
                f"The record lacks the field {', '.join(map(repr, lacking[:30]))}. Send null "
                "where there is no value."
            )
        spelt = {name: own for own, name in found.items()}
        return [spelt.get(name, name) for name in names]

    def _usual_id(self, names: list[str]) -> str | None:
        if self._model.kind == "text":
            return match_column(names, "id") or find_column(names, "id")
        return match_column(names, "id") or self._model.id_column(names, None)

    @staticmethod
    def _is_plain(cell: str, column: ColumnFormat) -> bool:
        is_number = type(cell) is JsonNumber and column.kind == "number" and len(cell) < 25
        return (is_number and "e" not in cell.lower()) or bool(_PLAIN[column.kind].fullmatch(cell))

    def _check(self, cell: str, column: ColumnFormat) -> None:
        is_seconds = column.name == self.columns.time and type(cell) is JsonNumber
        if not is_seconds and column.unreadable([cell])[0]:
            example = "2024-12-31 23:59" if column.kind == "date" else "1234.5"
            example = "23:59" if column.kind == "clock" else example
            raise FraudlangError(
                f"The field {column.name!r} takes a {column.kind}, as in {example}."
            )
