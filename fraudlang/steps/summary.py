"""What a scoring run came to."""

from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from fraudlang.progress import advance, log


@dataclass(kw_only=True)
class Tally:
    rows: int = 0
    flagged: int = 0
    unscored: int = 0
    first_problem: str | None = None  # the status of the first row that has no score
    parsed: int = 0  # texts that the store did not hold yet

    @classmethod
    def of(cls, scored: pa.RecordBatch, parsed: int = 0) -> Self:
        flags = scored["flagged"]
        problems = scored["status"].filter(flags.is_null()) if flags.null_count else ()
        return cls(
            rows=len(scored),
            flagged=flags.true_count,
            unscored=len(problems),
            first_problem=problems[0].as_py() if problems else None,
            parsed=parsed,
        )

    def add(self, *later: "Tally") -> Self:
        for other in later:
            self.rows += other.rows
            self.flagged += other.flagged
            self.unscored += other.unscored
            self.first_problem = self.first_problem or other.first_problem
            self.parsed += other.parsed
        return self


@dataclass
class Summary(Tally):
    model: str
    source: str | None = None  # None where nothing was stored

    def announce(self, rows_are: str) -> None:
        advance("")
        said = f"{self.rows:,} {rows_are}: {self.flagged:,} flagged"
        if self.unscored:
            said += f", {self.unscored:,} not scored (the first: {self.first_problem})"
        if self.source is not None:
            said += f". Stored as source {self.source!r}, model {self.model}"
        log.info("%s.", said)
