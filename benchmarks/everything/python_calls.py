"""The Python calls that no command stands for. Each has a process of its own, for its memory."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import fraudlang
from benchmarks.measuring import duration, medians, read_rows, seconds, seconds_and_megabytes
from fraudlang.io.reading.tables import open_table

_ROUNDS = {
    "load_model": 5,
    "model.score([text])": 99,
    "model.explain(text)": 99,
    "model.score(texts)": 1,
    "FraudClassifier.fit": 1,
    "model.score(transactions)": 1,
    "workspace.answer([record])": 99,
    "workspace.queue": 5,
}


def timings(at: Path) -> Iterator[tuple[str, str]]:
    for name in _ROUNDS:
        _, peak = seconds_and_megabytes(None, sys.executable, "-m", __name__, name, at)
        taken = float((at / "seconds").read_text())
        yield f"Python `{name}`", f"{duration(taken)}, {peak:,.0f} MB"


def _call(name: str, at: Path) -> Callable[[], object]:
    if name == "model.score(transactions)":
        with open_table(at / "rows.csv") as table:
            rows, of_rows = table.whole(), fraudlang.load_model(at / "rows")
        return lambda: of_rows.score(rows).scores
    model, events = fraudlang.load_model(at / "model"), read_rows(at / "new.csv")
    texts, labels = ([event[column] for event in events] for column in ("text", "label"))
    unseen, workspace = iter(texts), fraudlang.Workspace()
    calls: dict[str, Callable[[], object]] = {
        "load_model": lambda: fraudlang.load_model(at / "model"),
        "model.score([text])": lambda: model.score([next(unseen)]),
        "model.explain(text)": lambda: model.explain(next(unseen)),
        "model.score(texts)": lambda: model.score(texts),
        "FraudClassifier.fit": lambda: fraudlang.FraudClassifier().fit(texts, labels),
        "workspace.answer([record])": lambda: workspace.answer(
            [{"text": f"Today only: {next(unseen)}"}], model, "answered"
        ),
        "workspace.queue": workspace.queue,
    }
    return calls[name]


if __name__ == "__main__":
    asked, folder = sys.argv[1], Path(sys.argv[2])
    call = _call(asked, folder)
    (folder / "seconds").write_text(str(medians(_ROUNDS[asked], lambda: [seconds(call)])[0]))
