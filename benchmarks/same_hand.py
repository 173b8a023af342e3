"""How often a returning writer is recognised in a real store, and how often others are.

python -m benchmarks.same_hand DATA returning|hands|cost|speed [--writers 10000]
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

import fraudlang
from benchmarks.everything.generated_events import write_events
from benchmarks.measuring import print_table, seconds
from benchmarks.risk import in_empty_store
from fraudlang.scoring.writer_keeper import WriterKeeper

Rows = Iterator[list[object]]


def corpora(data: Path) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    names = "scammers-known", "scammers-questioned", "phones"
    known, asked, phones = (pd.read_csv(data / "text" / f"{name}.csv") for name in names)
    known["account"], asked["account"] = "old " + known.author, "new " + asked.author
    return known, asked, phones


def trained(workspace: fraudlang.Workspace, folder: Path, records: pd.DataFrame) -> None:
    """Train a model, and leave none of its labels in the store."""
    workspace.train(records[["id", "text", "label"]], folder, source="training")
    workspace.forget("training")


def ban(workspace: fraudlang.Workspace, model: Path, records: pd.DataFrame) -> None:
    workspace.score(records[["id", "text", "account"]], model, source="old", account="account")
    workspace.label([{"account": name, "label": "banned"} for name in records.account.unique()])


def outcomes(
    workspace: fraudlang.Workspace, model: Path, records: pd.DataFrame, groups: pd.Series
) -> Rows:
    """Score records in order, and count by group the accounts that style had a say on."""
    given = records[["id", "text", "account"]]
    scored = workspace.score(given, model, source="new", account="account")
    terms = workspace.sql("select id, contribution from risk_terms where kind = 'style'")
    weights = scored.id.map({own["id"]: own["contribution"] for own in terms}).astype(float)
    bar = logit(workspace.load_model(model).threshold)
    tipped = scored.flagged.fillna(False) & (logit(scored.risk) - weights <= bar)
    query = "select account, known_account from account_links where is_current"
    links = {own["account"]: own["known_account"] for own in workspace.sql(query)}
    for name, own in records.groupby(groups):
        accounts = own.account.unique()
        yield [
            *(name, len(accounts), f"{np.mean([a in links for a in accounts]):.1%}"),
            f"{np.mean([links.get(a) == a.replace('new', 'old') for a in accounts]):.1%}",
            *(
                f"{hit.groupby(own.account).any().mean():.1%}"
                for hit in (weights.notna()[own.index], tipped[own.index])
            ),
            f"{weights[own.index].median():.1f}",
        ]


def returning_scammers(workspace: fraudlang.Workspace, model: Path, data: Path) -> Rows:
    known, asked, phones = corpora(data)
    trained(workspace, model, phones[: len(phones) * 3 // 5])
    ban(workspace, model, known)
    yield from outcomes(
        workspace, model, asked, asked.stranger.map({0: "returning", 1: "strangers"})
    )


def honest_senders(workspace: fraudlang.Workspace, model: Path, data: Path) -> Rows:
    """Ban the spammers of the first 60%, and score every message of the honest senders."""
    phones = corpora(data)[2]
    trained(workspace, model, early := phones[: len(phones) * 3 // 5])
    ban(workspace, model, early[early.groupby("account").label.transform("min") == 1])
    honest = phones[phones.groupby("account").label.transform("max") == 0]
    yield from outcomes(workspace, model, honest, pd.Series("honest senders", honest.index))


def hands(workspace: fraudlang.Workspace, model: Path, data: Path) -> Rows:
    known, asked, phones = corpora(data)
    trained(workspace, model, phones[: len(phones) * 3 // 5])
    honest = phones[phones.groupby("account").label.transform("max") == 0]
    for name, records in (("scammers", pd.concat([known, asked])), ("honest senders", honest)):
        given = records[["text", "account"]].reset_index(drop=True)
        workspace.score(given, model, source=name, account="account")
        taken = seconds(workspace.hands)
        pairs = workspace.sql(
            "select account, other_account from hands where account < other_account"
        )
        false = [
            own for own in pairs if own["account"].replace("new", "old") != own["other_account"]
        ]
        count, true = given.account.nunique(), known.author.nunique() * (name == "scammers")
        wronged = {account for own in false for account in own.values()}
        found = f"{len(pairs) - len(false)} of {true}"
        yield [name, count, found, len(false), f"{len(wronged) / count:.1%}", f"{taken:.1f}"]
        workspace.forget(name)


def speed(workspace: fraudlang.Workspace, model: Path, data: Path, writers: int) -> Rows:
    """Time requests of new accounts before any ban, while the bans are learned, and after."""
    at = model.parent
    trained(workspace, model, pd.read_csv(write_events(data, at / "past.csv", 300)))
    old = pd.read_csv(write_events(data, at / "old.csv", 2 * writers, sentences=2))
    new = iter(pd.read_csv(write_events(data, at / "new.csv", 20_000)).to_dict("records"))
    keeper = workspace.store.keeping(WriterKeeper)

    def ask() -> float:
        record = next(new)
        request = {"id": record["id"], "text": record["text"], "account": f"n{record['id']}"}
        return seconds(lambda: workspace.answer([request], model, "site", account="account"))

    def row(name: str, times: list[float]) -> list[object]:
        return [name, len(times), *(f"{1000 * t:.0f}" for t in np.quantile(times, [0.5, 0.99, 1]))]

    ask()
    yield row("no known writer", [ask() for _ in range(100)])
    ban(workspace, model, old.assign(account="w" + (old.id % writers).astype(str)))
    workspace.accounts(0)  # which indexes so many verdicts at once
    began, times = time.monotonic(), []
    while not keeper.writers:
        times.append(ask())
        time.sleep(0.05)
    yield row(f"while they are learned ({time.monotonic() - began:.0f} s)", times)
    yield row(f"{writers:,} known writers", [ask() for _ in range(100)])
    times = []
    for number in range(10):
        workspace.label([{"account": f"n{number}", "label": "banned"}])
        times.append(ask())
        time.sleep(0.5)
    yield row("just after another ban", times)


def cost(workspace: fraudlang.Workspace, model: Path, data: Path) -> Rows:
    """Time `score` on new files, first with no known writer and then with 100."""
    at = model.parent
    trained(workspace, model, pd.read_csv(write_events(data, at / "past.csv", 300)))

    def timed(name: str, each: int, count: int = 1000) -> float:
        events = pd.read_csv(write_events(data, at / f"{name}-{each}.csv", count))
        events["account"] = f"{name}-{each}-" + (events.id // each).astype(str)
        began = time.process_time()
        workspace.score(events, model, source=f"{name}-{each}", account="account")
        return time.process_time() - began

    timed("first", 1, 50)
    bare = timed("bare", 5)
    old = pd.read_csv(write_events(data, at / "old.csv", 300))
    ban(workspace, model, old.assign(account="w" + (old.id % 100).astype(str)))
    yield ["learning, once", f"{timed('learning', 1, 1):.1f}", ""]
    for each in (1, 5, 50):
        taken = timed("new", each)
        yield [f"{each} to an account", f"{taken:.1f}", f"{taken / bare - 1:+.0%} on {bare:.1f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("task", choices=["returning", "hands", "cost", "speed"])
    parser.add_argument("--writers", type=int, default=10_000)
    given = parser.parse_args()
    if given.task == "returning":
        print_table(
            [
                "accounts",
                "count",
                "linked at the end",
                "rightly",
                "linked at any time",
                "sent to review by it",
                "median term",
            ],
            (
                row
                for work in (returning_scammers, honest_senders)
                for row in in_empty_store(work, given.data)
            ),
        )
    elif given.task == "hands":
        print_table(
            ["corpus", "accounts", "true pairs found", "false pairs", "accounts in one", "seconds"],
            in_empty_store(hands, given.data),
        )
    elif given.task == "cost":
        print_table(["texts", "CPU seconds", "more"], in_empty_store(cost, given.data))
    else:
        print_table(
            ["store", "requests", "median ms", "99th percentile", "longest"],
            in_empty_store(speed, given.data, given.writers),
        )
