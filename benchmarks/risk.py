"""What the store's memory adds to the score: frauds that return, and the pasts of accounts.

python -m benchmarks.risk DATA
"""

import argparse
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import fraudlang
from benchmarks.measuring import print_table
from fraudlang.linking.contacts import find_contacts

EDITED_SHARE, BINS, DAY = 0.1, 10, pd.Timedelta(days=1)


def edited(text: str, draw: random.Random, vocabulary: list[str]) -> str:
    """Replace, drop or add one word in ten, and at least one."""
    words = text.split()
    for _ in range(max(1, round(EDITED_SHARE * len(words)))):
        place, other = draw.randrange(len(words)), draw.choice(vocabulary)
        words[place : place + 1] = draw.choice([[other], [], [words[place], other]])
    return " ".join(words)


def with_contact(text: str, number: int) -> str:
    """`jobs` masks its contacts, and many messages have none."""
    return text if find_contacts(text) else f"{text} Call +1 ({202 + number}) 555-0143."


def comebacks(frauds: list[str], honest: list[str]) -> dict[str, list[str]]:
    draw, vocabulary = random.Random(0), " ".join(honest).split()
    plain = [text for text in honest if not find_contacts(text)]
    contacts = [find_contacts(text)[0].split(" ", 1)[1] for text in frauds]
    return {
        "reposted": frauds,
        "edited": [edited(text, draw, vocabulary) for text in frauds],
        "inside an honest text": [
            f"{draw.choice(plain)}\n\n{text}\n\n{draw.choice(plain)}" for text in frauds
        ],
        "contact reused": [f"{draw.choice(plain)} Text YES to {own}" for own in contacts],
    }


def returning(
    workspace: fraudlang.Workspace, folder: Path, past: pd.DataFrame, rest: pd.DataFrame
) -> Iterator[list[str]]:
    """Confirm the frauds in half of `rest`. Then score their comebacks, and the other half."""
    model = workspace.train(past[["id", "text", "label"]], folder)
    judged, later = rest[: len(rest) // 2], rest[len(rest) // 2 :]
    frauds = judged[judged.label == 1][["id", "text", "label"]]
    frauds["text"] = list(map(with_contact, frauds.text, range(len(frauds))))
    workspace.score(
        pd.concat([frauds, judged[judged.label == 0]])[["id", "text"]], model, source="site"
    )
    workspace.label(frauds[["id", "label"]], source="site")
    honest = later[later.label == 0].text.tolist()
    trials = {"honest": honest} | comebacks(frauds.text.tolist(), honest)
    for name, texts in trials.items():
        names = [f"{name} {number}" for number in range(len(texts))]
        new = pd.DataFrame({"id": names, "text": texts, "account": names})
        scored = workspace.score(new, model, source="site", account="account")
        flagged, by_score = scored.action != "pass", scored.score > model.threshold
        caught = f"{flagged[~by_score].sum()} of {(~by_score).sum()}"
        yield [name, str(len(texts)), f"{by_score.mean():.3f}", f"{flagged.mean():.3f}", caught]


def calibration_error(labels: pd.Series, risks: pd.Series) -> float:
    bins = np.minimum(risks * BINS, BINS - 1).astype(int)
    return float((labels - risks).groupby(bins).sum().abs().sum() / len(labels))


def with_accounts(
    workspace: fraudlang.Workspace,
    folder: Path,
    past: pd.DataFrame,
    rest: pd.DataFrame,
    delay: pd.Timedelta | None,
) -> list[str]:
    """Score day by day. Each record is judged `delay` after its time, or never."""
    model = workspace.train(past, folder, account="account", time="time")
    days, parts, waiting = pd.to_datetime(rest.time).dt.floor("D"), [], rest[:0]
    for day, records in rest.groupby(days) if delay is not None else [(None, rest)]:
        if delay is not None:
            is_due = pd.to_datetime(waiting.time) + delay <= day
            workspace.label(waiting[is_due][["id", "label"]], source="site")
            waiting = pd.concat([waiting[~is_due], records])
        parts.append(workspace.score(records.drop(columns="label"), model, source="site"))
    scored = pd.concat(parts).set_axis(rest.index).fillna({"score": 0, "risk": 0})
    columns = scored.score, scored.risk
    errors = [1 - average_precision_score(rest.label, own) for own in columns]
    figures = [*errors, errors[1] / errors[0], *(calibration_error(rest.label, c) for c in columns)]
    return [f"{figure:.3f}" for figure in figures]


def in_empty_store(work: Callable[..., Iterable[Any]], *arguments: object) -> list[Any]:
    with tempfile.TemporaryDirectory() as home, fraudlang.Workspace(home=home) as workspace:
        return list(work(workspace, Path(home) / "model", *arguments))


def main(data: Path) -> None:
    jobs, phones = (pd.read_csv(data / "text" / f"{name}.csv") for name in ("jobs", "phones"))
    jobs, cut = jobs.dropna(subset="text").sort_values("fold", kind="stable"), len(phones) * 3 // 5
    parts = {
        "jobs": (jobs[jobs.fold <= 3], jobs[jobs.fold > 3]),
        "phones": (phones[:cut], phones[cut:]),
    }
    print_table(
        ["corpus", "records", "count", "flagged by score", "by risk", "of those it missed"],
        ([name, *row] for name, own in parts.items() for row in in_empty_store(returning, *own)),
    )
    delays = {"never": None, "by the next day": 0 * DAY, "after a week": 7 * DAY}
    print_table(
        ["judged", "score's error", "risk's", "ratio", "score's calibration error", "risk's"],
        (
            [name, *in_empty_store(with_accounts, *parts["phones"], delay)]
            for name, delay in delays.items()
        ),
    )


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    main(arguments.parse_args().data)
