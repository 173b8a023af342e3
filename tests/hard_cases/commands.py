"""Each command that reads a table, with a sample for it and all that it makes of a file."""

import json
from functools import cached_property

import pytest

import fraudlang
from tests.hard_cases.running import run
from tests.hard_cases.samples import EVENTS, KNOWN, PAYMENTS, PEOPLE, QUESTIONED
from tests.listings import HONEST, SCAM, parse_csv
from tests.payments import saved

NAMES = {
    "train": (EVENTS, "label"),
    "score": (EVENTS, None),
    "evaluate": (EVENTS, "label"),
    "parse": (EVENTS, None),
    "label": (EVENTS, "label"),
    "link": (EVENTS, None),
    "link questioned": (QUESTIONED, None),
    "link known": (KNOWN, None),
    "enron compare": (PEOPLE, "poi"),
    "enron train": (PEOPLE, "poi"),
    "enron score": (PEOPLE, None),
    "transactions compare": (PAYMENTS, "is_fraud"),
    "transactions train": (PAYMENTS, "is_fraud"),
    "transactions score": (PAYMENTS, None),
}
LABELLED = [name for name, (_, label) in NAMES.items() if label]


def each(*names):
    return pytest.mark.parametrize("command", names or list(NAMES), indirect=True)


class Command:
    """Called with a table or a file, it starts from an empty store and gives the outcome."""

    def __init__(self, name, folder, models):
        self.name, self.folder, self.models = name, folder, models
        self.sample, self.label = NAMES[name]
        self.notes = ""

    def __call__(self, table, *options):
        fraudlang.sql("delete from sources", write=True)
        file = self.saved(table, "table.csv") if hasattr(table, "to_csv") else table
        return getattr(self, f"_{self.name.replace(' ', '_')}")(file, *options)

    @cached_property
    def clean(self):
        return self(self.sample)

    def classes(self, table):
        """How many rows count as fraudulent, and how many as legitimate."""
        found = self(table)
        if self.name in ("train", "label"):
            labels = found.values() if self.name == "label" else [e[2] for e in found["events"]]
            return list(labels).count(True), list(labels).count(False)
        return found["frauds"], found["rows"] - found["frauds"]

    def saved(self, table, name):
        return saved(table, self.folder / name)

    def _run(self, *arguments):
        stdout, self.notes = run(*arguments)
        return stdout

    def _train(self, file, *options):
        model = self._new_model()
        self._run("train", file, "--model", model, *options)
        return {"scores": fraudlang.load_model(model).score([SCAM, HONEST]).tolist(), **_stored()}

    def _score(self, file, *options):
        return parse_csv(self._run("score", file, "--model", self.models("text"), *options))

    def _evaluate(self, file, *options):
        model = self.models("text")
        return json.loads(self._run("evaluate", file, "--model", model, "--json", *options))

    def _parse(self, file, *options):
        return self._run("parse", file, *options)

    def _label(self, file, *options):
        run("score", self.saved(EVENTS[["id", "text"]], "new.csv"), "--model", self.models("text"))
        self._run("label", file, *options)
        rows = fraudlang.sql("select event_id, label from current_verdicts")
        return {row["event_id"]: row["label"] for row in rows}

    def _link(self, file, *options):
        rows = parse_csv(self._run("link", file, *options))
        # Campaigns are numbered on from those of earlier runs.
        return {"rows": [row | {"campaign": bool(row["campaign"])} for row in rows], **_stored()}

    def _link_questioned(self, file, *options):
        known = self.folder / "known.parquet"
        KNOWN.to_parquet(known)
        return parse_csv(self._run("link", file, "--known", known, *options))

    def _link_known(self, file, *options):
        questioned = self.folder / "questioned.parquet"
        QUESTIONED.to_parquet(questioned)
        return parse_csv(self._run("link", questioned, "--known", file, *options))

    def _enron_compare(self, file, *options):
        return self._compare(
            "enron", file, *("--splits", 2) * ("--splits" not in options), *options
        )

    def _transactions_compare(self, file, *options):
        return self._compare("transactions", file, *options)

    def _compare(self, group, *arguments):
        found = json.loads(self._run(group, "compare", *arguments, "--models", "default", "--json"))
        return found["models"]["default"] | {"seconds": None}

    def _enron_train(self, file, *options):
        return self._train_on_table("enron", file, *options)

    def _transactions_train(self, file, *options):
        return self._train_on_table("transactions", file, *options)

    def _train_on_table(self, group, *arguments):
        model = self._new_model()
        found = json.loads(self._run(group, "train", *arguments, "--model", model, "--json"))
        counts = {name: found["training"][name] for name in ("rows", "frauds")}
        return found["validation"] | counts | {"threshold": found["threshold"]}

    def _enron_score(self, file, *options):
        return self._score_table("enron", file, *options)

    def _transactions_score(self, file, *options):
        return self._score_table("transactions", file, *options)

    def _score_table(self, group, *arguments):
        return parse_csv(self._run(group, "score", *arguments, "--model", self.models(group)))

    def _new_model(self):
        return self.folder / f"model-{len(list(self.folder.glob('model-*')))}"


def _stored():
    query = "select event_id, description, label from events order by 1, 2"
    return {"events": [tuple(row.values()) for row in fraudlang.sql(query)]}
