"""Records as the user gave them: where they are, and how to read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fraudlang.io.reading.columns import as_names
from fraudlang.io.reading.tables import Records, Table, is_path, open_table
from fraudlang.records import Columns


@dataclass(frozen=True)
class Input:
    records: Records
    text: str | Sequence[str] = ()
    id: str | None = None
    account: str | None = None
    time: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None

    @property
    def path(self) -> str | Path | None:
        return self.records if is_path(self.records) else None

    @property
    def asked(self) -> Columns:
        return Columns(as_names(self.text), self.id, time=self.time, account=self.account)

    def open(self) -> Table:
        return open_table(
            self.records, encoding=self.encoding, sheet=self.sheet, header=self.header
        )
