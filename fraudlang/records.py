"""Records, the roles of their columns, and the steps by which every model scores them.

A record is an event (a text) or a table row. It has a source and an id, and may have an account
and a time.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

if TYPE_CHECKING:
    import pyarrow as pa

type Batch = "pa.RecordBatch | pa.Table"
SCORE_COLUMNS = {"id": str, "score": float, "flagged": bool, "status": str}
DECISION_COLUMNS = {"risk": float, "action": str, "reasons": str}


@dataclass(frozen=True, slots=True)
class Event:
    """One row of text. Where it has no id, `id` is its row number and `has_own_id` is false."""

    id: str
    has_own_id: bool
    description: str
    fields: dict[str, str]  # every other column
    problem: str | None = None
    account: str | None = None
    moment: float | None = None  # its time, in seconds since 1970
    cells_hash: bytes = b""  # of the whole row, whichever columns are its text


@dataclass(frozen=True)
class Columns:
    """Which columns of a table of events hold what."""

    text: tuple[str, ...] = ()
    id: str | None = None
    label: str | None = None
    features: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    fraud: tuple[str, ...] = ()  # the verdicts that meant fraud, if they had to be named
    account: str | None = None
    # The text was found by its usual name, so a `subject` beside it is read too.
    reads_subject: bool = field(default=False, compare=False)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**with_tuples({k: v for k, v in saved.items() if k in cls.__annotations__}))


class Steps(Protocol):
    """How a model scores a table, one batch at a time. Every engine runs these same steps."""

    columns: ClassVar[Mapping[str, type]]  # of the output

    def batches(self, table: Any, rows_before: int, history: Any) -> Iterator[Any]:
        """Cut a table, or a piece of one, into batches."""

    def prepare(self, batch: Any) -> Any:
        """Read the cells, and clean and parse any text. Nothing is stored."""

    def predict(self, prepared: Any) -> Scored:
        """Work out the scores and their evidence. It needs no database."""

    def trail(self, prepared: Any, scored: Scored) -> Any:
        """Extract what the batch adds to the history of its accounts."""

    def pasts(self, trails: Sequence[Any]) -> Sequence[Any]:
        """Give each batch the history of its accounts in the batches before it."""

    def record(self, prepared: Any, scored: Scored, past: Any) -> Scored:
        """Decide by what the store knows, and store the batch whole or not at all.

        Outside a run there is no store, and the risk is the score.
        """


@dataclass(frozen=True)
class Scored:
    """The result of scoring one batch."""

    output: pa.RecordBatch  # a row for each record
    evidence: Any = None
    parsed: int = 0  # texts that the store did not hold yet


def predict_batch(steps: Steps, batch: Any) -> tuple[Any, Scored]:
    return (prepared := steps.prepare(batch)), steps.predict(prepared)


def score_batch(steps: Steps, batch: Any) -> Scored:
    """Run the three steps on a batch that has no accounts."""
    return steps.record(*predict_batch(steps, batch), None)


def record_with_accounts(
    steps: Steps, predicted: Iterable[tuple[Any, Scored]], waiting: Any, each: Callable = map
) -> Iterator[Scored]:
    """Record batches once all have their scores, since a risk depends on its account's others.

    Until then they are appended to `waiting`. `each` maps a function over them, in order.
    """
    trails = []
    for batch in predicted:
        waiting.append(batch)
        trails.append(steps.trail(*batch))
    pairs = zip(waiting, steps.pasts(trails), strict=True)

    def record(pair: tuple[tuple[Any, Scored], Any]) -> Scored:
        (prepared, scored), past = pair
        return steps.record(prepared, scored, past)

    return each(record, pairs)


@dataclass
class Summary:
    """The counts of a scoring run."""

    source: str | None = None  # None where nothing was stored
    model: str = ""
    rows: int = 0
    flagged: int = 0
    unscored: int = 0
    first_problem: str | None = None  # the status of the first row that has no score
    parsed: int = 0
    foreign: int = 0  # texts in a language that the model has not learned

    @classmethod
    def of(cls, scored: Scored) -> Self:
        flags, scores, statuses = (scored.output[name] for name in ("flagged", "score", "status"))
        problems = statuses.filter(scores.is_null()) if scores.null_count else ()
        counts = {entry["values"]: entry["counts"] for entry in statuses.value_counts().to_pylist()}
        return cls(
            rows=len(flags),
            flagged=flags.true_count,
            unscored=len(problems),
            first_problem=problems[0].as_py() if problems else None,
            parsed=scored.parsed,
            foreign=len(flags) - len(problems) - counts.get("ok", 0),
        )

    def add(self, *later: Summary) -> Self:
        for other in later:
            self.rows += other.rows
            self.flagged += other.flagged
            self.unscored += other.unscored
            self.first_problem = self.first_problem or other.first_problem
            self.parsed += other.parsed
            self.foreign += other.foreign
        return self


def with_tuples(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Turn the lists of saved JSON back into tuples."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in saved.items()}
