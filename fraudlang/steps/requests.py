"""What the user asked to be read and stored, as both engines are told it."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from fraudlang.io.reading.events import Columns, choose_columns
from fraudlang.io.reading.tables import Table, open_table


class Input(NamedTuple):
    file: str | Path
    id: str | None
    encoding: str | None
    sheet: str | None
    text: tuple[str, ...] = ()

    def open(self) -> AbstractContextManager[Table]:
        return open_table(self.file, encoding=self.encoding, sheet=self.sheet)

    def event_columns(self, table: Table, remembered: Columns | None = None) -> Columns:
        return choose_columns(table, text=self.text, id=self.id, remembered=remembered)


class Storing(NamedTuple):
    source: str | None
    demo: bool = False
