"""The public handle on a store and its models."""

import sys
from collections.abc import Mapping, Sequence, Sized
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from fraudlang.errors import FraudlangError
from fraudlang.jobs import users
from fraudlang.jobs.limits import ALL, checked_limit
from fraudlang.store.connection import CONNECTIONS, Store

# Each method imports its own job, so that a query does not wait for the models' libraries.
if TYPE_CHECKING:
    from fraudlang.io.reading.tables import Records
    from fraudlang.jobs.answering import Answers, Asked
    from fraudlang.jobs.linking.run import LinkSummary
    from fraudlang.jobs.rules.testing import Trial
    from fraudlang.models.model import Model
    from fraudlang.models.text.explanation import Explanation
    from fraudlang.store.verdicts import Stored

_MODELS_KEPT = 8


class Workspace:
    """A database of records, scores and verdicts, and the models that work on it.

    Keep one for as long as your program runs; threads may share it. It connects on first use.

    Records are a path, a pandas DataFrame, an Arrow table or a list of dicts. A model is a folder,
    which stands for its live version at the time of the call, or a loaded model. Other options are
    those of the command of the same name, as in `base_rate=0.01` for `--base-rate 0.01`.

    Parameters
    ----------
    url : Your own Postgres server. Default: `FRAUDLANG_DATABASE_URL`, or else the embedded one.
    home : The embedded server's folder. Default: `FRAUDLANG_HOME`.
    demo : Use the demo's database.
    connections : The most that it holds at once. Further threads wait.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        home: str | Path | None = None,
        demo: bool = False,
        connections: int = CONNECTIONS,
    ) -> None:
        self._store = Store(url, home, demo, connections)
        self._load = lru_cache(_MODELS_KEPT)(_load_model)
        self._answerer = lru_cache(4 * _MODELS_KEPT)(_new_answerer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections, and stop the embedded server unless others are using it."""
        self._store.close()

    @property
    def store(self) -> Store:
        self._store.revive()
        return self._store

    def train(
        self, records: Records | None, model: str | Path, *, kind: str | None = None, **options: Any
    ) -> Any:
        """Train a new version in the folder `model`, and return the version that is then live.

        Parameters
        ----------
        records : Labelled records, or None with `query=` or `from_store=True`.
        kind : "text", "transactions" or "enron". Default: that of the folder, or else "text".
        options : The columns, as in `text=`, `label=` and `account=`; a goal for the threshold, as
            in `recall=0.9`; and the command's other options.
        """
        from fraudlang.models.folder import kind_in

        model = _folder_of(model)
        kind = kind or kind_in(Path(model).expanduser()) or "text"
        if kind == "text":
            from fraudlang.jobs.text_training import train_text

            return train_text(self.store, records, model, **options)
        if kind not in ("transactions", "enron"):
            raise FraudlangError(f"--kind takes text, transactions or enron, not {kind!r}.")
        from fraudlang.jobs.table_training import train_enron, train_transactions

        if kind == "enron":
            return train_enron(records, model, **options)
        return train_transactions(self.store, records, model, **options)

    def score(
        self,
        records: Records | None,
        model: str | Path | Model,
        output: str | Path | None = None,
        **options: Any,
    ) -> Any:
        """Score records, decide on each, and store them.

        Records in memory give their scores back in the same form and order, a DataFrame under its
        own index. A path or a query, which may not fit in memory, gives a `Summary`.

        Parameters
        ----------
        records : The records, or None with `query=`.
        output : A file, whose extension picks the format, or "-" for standard output.
        options : `source=` names what they are stored under, and `store=False` stores nothing.
            `text=`, `id=`, `account=` and `time=` name columns.
        """
        from fraudlang.io.reading.tables import is_path
        from fraudlang.jobs.scoring import score, steps_of

        loaded, batches = self.load_model(model), list[Any]()
        if isinstance(records, list) and not records:
            return []
        collect = None if records is None or is_path(records) else batches.append
        is_live = loaded is not model
        summary = score(self.store, records, loaded, output, collect, is_live, **options)
        return _shaped_like(records, batches, steps_of(loaded).columns) if collect else summary

    def answer(
        self,
        requests: Sequence[Asked],
        model: str | Path | Model,
        source: str,
        *,
        account: str | None = None,
        time: str | None = None,
    ) -> list[Answers | Exception]:
        """Score and store small requests together, as the service does.

        Each request gets a list of answers, or the error that it caused.

        Parameters
        ----------
        requests : Each is one record as a dict, or a list of them.
        source : The name to store the records under.
        account, time : The fields that hold those, if the model does not know them.
        """
        answerer = self._answerer(self._store, self.load_model(model), source, account, time)
        return answerer.answer(requests)

    def label(self, verdicts: Records, **options: Any) -> Stored:
        """Add verdicts to the log, and count those that were new or changed.

        Parameters
        ----------
        verdicts : Rows with an `id` and a `label`. A row with an `account` and no id judges the
            account.
        options : `source=` and `reviewer=` stand in for those columns. `withdraw=True` takes the
            verdicts back.
        """
        from fraudlang.jobs.labelling import label
        from fraudlang.store.verdicts import Stored

        if isinstance(verdicts, Sized) and not isinstance(verdicts, str) and not len(verdicts):
            return Stored(0, 0, 0, [])
        return label(self.store, verdicts, **options)

    def suggest(
        self, model: str | Path | Model, count: int = 20, **options: Any
    ) -> list[dict[str, Any]]:
        """List the `count` stored events most worth judging next, each with a blank `label`.

        Parameters
        ----------
        options : `doubtful=True` lists labels that are probably wrong, and `random=True` a random
            sample. `source=` keeps to one source.
        """
        from fraudlang.jobs.suggesting import suggest

        return suggest(self.store, self.load_model(model), count, **options)

    def queue(self, source: str | None = None, limit: int | None = 100) -> list[dict[str, Any]]:
        """List the flagged records that wait for a verdict, the highest risk first.

        Parameters
        ----------
        source : Only this source. Default: all.
        limit : The most to list, or None for all.
        """
        limit = ALL if limit is None else checked_limit(limit, "limit", least=0)
        return self.sql("queue", {"source": source or "", "limit": limit})

    def accounts(self, limit: int = 100) -> list[dict[str, Any]]:
        """List the `limit` riskiest accounts, across texts and payments."""
        from fraudlang.jobs.judging import index_verdicts

        limit = checked_limit(limit, "limit", least=0)
        index_verdicts(self.store)
        return self.sql("accounts", {"limit": limit})

    def case(self, id: str, source: str | None = None) -> list[dict[str, Any]]:
        """List each version of the record `id`, with its decisions and verdicts as they stood.

        Parameters
        ----------
        source : Needed only if several sources have the id.
        """
        from fraudlang.store.cases import find_case

        with self.store.begin() as connection:
            return find_case(connection, str(id), source)

    def add_rule(self, name: str, action: str, **options: Any) -> dict[str, Any]:
        """Store a rule, as in `add_rule("fees", "block", triple="obj pay* fee")`, and return it.

        Parameters
        ----------
        action : "block", "review" or "allow".
        options : The conditions `phrase=`, `triple=`, `contact=`, `account=`, `campaign=` and
            `where=`, each one value or a list; `until=`, the last day; and `author=`.
        """
        from fraudlang.jobs.rules.editing import add_rule

        return add_rule(self.store, name, action, **options)

    def test_rule(self, name: str, action: str | None = None, **options: Any) -> Trial:
        """Count by verdict the stored records that a rule would hit. It changes nothing.

        Parameters
        ----------
        options : Those of `add_rule`; with no condition, the stored rule `name` is tested.
            `source=` keeps to one source, and `output=` is a file for the hits.
        """
        from fraudlang.jobs.rules.testing import test_rule

        return test_rule(self.store, name, action, **options)

    def list_rules(self) -> list[dict[str, Any]]:
        """List the rules, expired ones too."""
        from fraudlang.jobs.rules.editing import list_rules

        return list_rules(self.store)

    def remove_rule(self, name: str) -> None:
        """Delete a rule. The decisions that it made stay as they were."""
        from fraudlang.jobs.rules.editing import remove_rule

        remove_rule(self.store, name)

    def suggest_rules(self, campaign: int | None = None, **options: Any) -> list[dict[str, Any]]:
        """List the triples and phrases that set a campaign, or else confirmed fraud, apart.

        Parameters
        ----------
        campaign : A campaign's number.
        options : `top=` of each kind are listed. `source=` keeps to one source.
        """
        from fraudlang.jobs.rules.suggesting import suggest_rules

        return suggest_rules(self.store, campaign, **options)

    def sql(
        self, query: str, settings: Mapping[str, object] | None = None, *, write: bool = False
    ) -> list[dict[str, Any]]:
        """Run a query, and return its rows as dicts.

        Parameters
        ----------
        query : SQL, a .sql file, or the name of a shipped query.
        settings : The settings of a shipped query, as in `{"limit": 10}`.
        write : Allow the query to change data.
        """
        from fraudlang.store.queries import run_query

        with run_query(self.store, query, settings or {}, write=write) as found:
            return [dict(zip(found.columns, row, strict=True)) for row in found.rows]

    def export_sql(
        self,
        query: str,
        output: str | Path,
        settings: Mapping[str, object] | None = None,
        *,
        write: bool = False,
    ) -> None:
        """Like `sql`, but stream the rows to `output` ("-" is standard output)."""
        from fraudlang.jobs.querying import export_sql

        export_sql(self.store, query, output, settings or {}, write)

    def load_model(self, model: str | Path | Model) -> Any:
        """Load the live version in a folder. It is read again only once the folder has changed."""
        from fraudlang.models.folder import last_change
        from fraudlang.models.model import Model

        if isinstance(model, Model):
            return model
        if not isinstance(model, str | Path):
            raise FraudlangError(
                f"--model takes a folder or a model, not a {type(model).__name__}."
            )
        return self._load(model, last_change(Path(model).expanduser()))

    def set_threshold(
        self,
        model: str | Path,
        *,
        base_rate: float | None = None,
        block: float | None = None,
        block_precision: float | None = None,
        **goal: float | None,
    ) -> Any:
        """Change what the live version flags, and return it. The queue follows at once.

        Parameters
        ----------
        base_rate : The true share of fraud, if the training rows were rebalanced.
        block : Block above this risk; 1 for never.
        block_precision : Block so as to reach this precision instead.
        goal : One of `precision=`, `recall=`, `review_share=` and `threshold=`, or `miss_cost=`
            with `false_alarm_cost=`.
        """
        from fraudlang.evaluation.goals import Goal, block_goal
        from fraudlang.jobs.thresholds import set_thresholds

        flagging, blocking = Goal(**goal), block_goal(block, block_precision)
        if not (flagging.given() or blocking.given()) and base_rate is None:
            return self.load_model(model)
        return set_thresholds(self.store, _folder_of(model), flagging, blocking, base_rate)

    def versions(self, model: str | Path) -> list[dict[str, Any]]:
        """List the versions in a model's folder, the oldest first, with their held-out figures."""
        from fraudlang.models.versions import versions

        return versions(_folder_of(model))

    def rollback(self, model: str | Path, to: str | None = None) -> Any:
        """Make the version `to` live, or else the one before the live one, and return it."""
        from fraudlang.models.versions import rollback

        return rollback(_folder_of(model), to)

    def explain_stored(
        self, model: str | Path | Model, id: str, source: str | None = None
    ) -> list[Explanation]:
        """Explain the stored event with this id: one, unless a file held the id twice.

        Parameters
        ----------
        source : Needed only if several sources have the id.
        """
        from fraudlang.jobs.stored_events import explain_stored

        return explain_stored(self.store, self.load_model(model), str(id), source)

    def report(self, model: str | Path | Model, output: str | Path, **options: Any) -> Path:
        """Write a page to review a model's scores in, and return its path.

        Parameters
        ----------
        output : The .html file to write.
        options : `top=` scores go in its queue. `source=` keeps to one source. `compare=` is a file
            that `compare --json` printed.
        """
        from fraudlang.jobs.reporting import report
        from fraudlang.store.models import apply_threshold

        loaded = self.load_model(model)
        if not isinstance(model, str | Path):
            return report(self.store, loaded, str(loaded.folder or "DIR"), output, **options)
        with self.store.begin() as connection:
            apply_threshold(connection, loaded)
        return report(self.store, loaded, str(model), output, **options)

    def link(
        self, records: Records, output: str | Path | None = None, **options: Any
    ) -> LinkSummary:
        """Store events, and group them into campaigns or link them to known writers.

        Parameters
        ----------
        output : A file, whose extension picks the format, or "-" for standard output.
        options : `known=` holds texts by the writers in its column `author=`. With `account=`
            alone, the known writers are the store's banned accounts and confirmed frauds. With
            neither, it finds campaigns.
        """
        from fraudlang.jobs.linking.link import link

        return link(self.store, records, output, **options)

    def hands(self, **options: Any) -> list[dict[str, Any]]:
        """Find and store the groups of accounts that seem to have one writer.

        Parameters
        ----------
        options : `latest=` accounts are compared, and `false_links=` is the share of unrelated ones
            that may be paired.
        """
        from fraudlang.jobs.linking.hands import hands

        return hands(self.store, **options)

    def people(
        self,
        mail: Records,
        model: str | Path | Model | None = None,
        output: str | Path | None = None,
        **options: Any,
    ) -> list[dict[str, Any]]:
        """List the correspondents in a mailbox, and how much of their mail was with suspects.

        Parameters
        ----------
        mail : A mailbox, or a table of senders and recipients.
        model : A text model, to find each one's riskiest messages.
        output : A file, whose extension picks the format, or "-" for standard output.
        options : `suspects=` adds addresses to the store's banned accounts and known fraudsters.
        """
        from fraudlang.jobs.people.listing import people

        loaded = None if model is None else self.load_model(model)
        return people(self.store, mail, loaded, output, **options)

    def waves(self, since: str = "24h", **options: Any) -> list[dict[str, Any]]:
        """List the groups of recent events that are growing, the strongest first.

        Parameters
        ----------
        since : A period such as "30m" or "7d", counted back from the latest event.
        options : `top=` are listed. `source=` keeps to one source.
        """
        from fraudlang.jobs.waves import waves

        return waves(self.store, since, **options)

    def similar(
        self, id: str | None = None, text: str | None = None, **options: Any
    ) -> list[dict[str, Any]]:
        """List the stored events most like the one with this `id`, or like this `text`.

        Parameters
        ----------
        options : `top=` are listed. `source=` keeps to one source.
        """
        from fraudlang.jobs.similar import similar

        return similar(self.store, id, text, **options)

    def parse(self, records: Records, output: str | Path | None = None, **options: Any) -> None:
        """Write the parses of events to `output` as CoNLL-U. On Spark, they are stored too."""
        from fraudlang.jobs.parsing import parse

        parse(self.store, records, output, **options)

    def forget(
        self,
        source: str | Sequence[str] | None = None,
        id: str | Sequence[str] | None = None,
        *,
        account: str | Sequence[str] | None = None,
        contact: str | Sequence[str] | None = None,
        older_than: str | None = None,
        dry_run: bool = False,
    ) -> int:
        """Delete records with all that is stored about them, leave a receipt, and count them.

        The values of one parameter are alternatives, and different parameters narrow each other.

        Parameters
        ----------
        source, id, account : One value, or a list.
        contact : An email address, phone number or link that the records hold, or a list.
        older_than : An age, such as "180d".
        dry_run : Count them, and change nothing.
        """
        from fraudlang.jobs.forgetting import forget

        return forget(self.store, source, id, account, contact, older_than, dry_run)

    def add_user(self, name: str, role: str) -> str:
        """Add a user of the service, and return their secret, which is not stored.

        Parameters
        ----------
        role : "app", "reviewer" or "lead".
        """
        return users.add_user(self.store, name, role)

    def revoke_user(self, name: str) -> None:
        """End a user's secret, links and sessions. Their verdicts stay."""
        users.revoke_user(self.store, name)

    def sign_in_link(self, name: str, site: str = "http://127.0.0.1:8000") -> str:
        """Make a link to the service at `site` that signs a user in once, within an hour."""
        return site.rstrip("/") + users.sign_in_path(self.store, name)

    def back_up(self, file: str | Path) -> None:
        """Write everything in the embedded database, as of one moment, to a private file."""
        from fraudlang.store.backups import back_up

        back_up(self.store, file)

    def restore(self, file: str | Path) -> None:
        """Load a backup into an embedded database that holds nothing, and bring it up to date."""
        from fraudlang.store.backups import restore

        restore(self.store, file)


def _folder_of(model: Any) -> str | Path:
    """Return the folder itself, or the one that a loaded model came from."""
    if isinstance(folder := getattr(model, "folder", model), str | Path):
        return folder
    raise FraudlangError(f"--model takes a model's folder, not a {type(model).__name__}.")


def _load_model(folder: str | Path, _last_change: object) -> Model:
    """Load a model. `_last_change` is only there to be part of the cache's key."""
    from fraudlang.models.model import Model

    return Model.load(folder)


def _new_answerer(*arguments: Any) -> Any:
    from fraudlang.jobs.answering import Answerer

    return Answerer(*arguments)


def _shaped_like(records: Any, batches: list[Any], columns: Mapping[str, type]) -> Any:
    """Join batches of scores into the form that the records came in."""
    import pyarrow as pa

    types = {str: pa.string(), float: pa.float64(), bool: pa.bool_()}
    schema = pa.schema({name: types[kind] for name, kind in columns.items()})
    scores = pa.Table.from_batches(batches, schema)
    if isinstance(records, list | tuple):
        return scores.to_pylist()
    if isinstance(records, pa.Table | pa.RecordBatch):
        return scores
    with_gaps = {pa.bool_(): sys.modules["pandas"].BooleanDtype()}
    return scores.to_pandas(types_mapper=with_gaps.get).set_axis(records.index)
