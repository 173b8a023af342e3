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
    from fraudlang.jobs.rules_testing import Trial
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

        `records` is None with `query=` or `from_store=True`. `kind` is "text", "transactions" or
        "enron". Default: that of the model in the folder, or else "text".
        """
        from fraudlang.models.folder import kind_in

        model = _folder_of(model)
        kind = kind or kind_in(Path(model).expanduser()) or "text"
        if kind == "text":
            from fraudlang.jobs.text_training import train_text

            return train_text(self.store, records, model, **options)
        if kind not in ("transactions", "enron"):
            raise FraudlangError(f"--kind takes text, transactions or enron, not {kind!r}.")
        from fraudlang.jobs import table_training

        return getattr(table_training, f"train_{kind}")(self.store, records, model, **options)

    def score(
        self,
        records: Records | None,
        model: str | Path | Model,
        output: str | Path | None = None,
        **options: Any,
    ) -> Any:
        """Score and store records, and write the scores to `output` ("-" is standard output).

        Records in memory give their scores back in the same form and order, a DataFrame under its
        own index. A path or a query, which may not fit in memory, gives a `Summary`.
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

        Each is a dict, or a list of dicts. It gets a list of answers, or the error that it caused.
        """
        answerer = self._answerer(self._store, self.load_model(model), source, account, time)
        return answerer.answer(requests)

    def label(self, verdicts: Records, **options: Any) -> Stored:
        """Add verdicts on stored records to the log, and count those that were new or changed."""
        from fraudlang.jobs.labelling import label
        from fraudlang.store.verdicts import Stored

        if (
            not isinstance(verdicts, str | Path)
            and isinstance(verdicts, Sized)
            and not len(verdicts)
        ):
            return Stored(0, 0, 0, [])
        return label(self.store, verdicts, **options)

    def suggest(
        self, model: str | Path | Model, count: int = 20, **options: Any
    ) -> list[dict[str, Any]]:
        """List the stored events most worth judging next, with a blank `label` to fill in."""
        from fraudlang.jobs.suggesting import suggest

        return suggest(self.store, self.load_model(model), count, **options)

    def queue(self, source: str | None = None, limit: int | None = 100) -> list[dict[str, Any]]:
        """List the flagged records that wait for a verdict, the highest risk first."""
        limit = ALL if limit is None else checked_limit(limit, "limit", least=0)
        return self.sql("queue", {"source": source or "", "limit": limit})

    def accounts(self, limit: int = 100) -> list[dict[str, Any]]:
        """Rank accounts across texts and payments, the riskiest first."""
        from fraudlang.store.judged import catch_up

        limit = checked_limit(limit, "limit", least=0)
        with self.store.begin() as connection:
            connection.exec_driver_sql("select lock_records()")
            catch_up(connection)
        return self.sql("accounts", {"limit": limit})

    def case(self, id: str, source: str | None = None) -> list[dict[str, Any]]:
        """Give each version of a record with its decisions and verdicts, as they stood."""
        from fraudlang.store.cases import find_case

        with self.store.begin() as connection:
            return find_case(connection, str(id), source)

    def add_rule(self, name: str, action: str, **options: Any) -> dict[str, Any]:
        """Store a rule, as in `add_rule("fees", "block", triple="obj pay* fee")`."""
        from fraudlang.jobs.rules import add_rule

        return add_rule(self.store, name, action, **options)

    def test_rule(self, name: str, action: str | None = None, **options: Any) -> Trial:
        """Count by verdict the stored records that a rule would hit. It changes nothing."""
        from fraudlang.jobs.rules_testing import test_rule

        return test_rule(self.store, name, action, **options)

    def list_rules(self) -> list[dict[str, Any]]:
        """List the rules, expired ones too."""
        from fraudlang.jobs.rules import list_rules

        return list_rules(self.store)

    def remove_rule(self, name: str) -> None:
        """Delete a rule. The decisions that it made stay as they were."""
        from fraudlang.jobs.rules import remove_rule

        remove_rule(self.store, name)

    def suggest_rules(self, campaign: int | None = None, **options: Any) -> list[dict[str, Any]]:
        """List the triples and phrases that set a campaign, or else confirmed fraud, apart."""
        from fraudlang.jobs.rules_suggesting import suggest_rules

        return suggest_rules(self.store, campaign, **options)

    def sql(
        self, query: str, settings: Mapping[str, object] | None = None, *, write: bool = False
    ) -> list[dict[str, Any]]:
        """Run SQL, or a shipped query by name, and list its rows. It only reads, unless `write`."""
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
        """Give the live version in a folder. It is read again only once the folder has changed."""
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
        """Aim the live version's threshold anew, and return it. The queue follows at once."""
        from fraudlang.evaluation.goals import Goal, block_goal
        from fraudlang.models.versions import aim
        from fraudlang.store.models import aim_relatives

        blocking = block_goal(block, block_precision)
        if not (Goal(**goal).given() or blocking.given()) and base_rate is None:
            return self.load_model(model)
        aimed = aim(_folder_of(model), Goal(**goal), base_rate, blocking)
        with self.store.begin() as connection:
            if Goal(**goal).given():
                aim_relatives(connection, aimed)
        return self._in_force(aimed)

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
        """Explain the stored event with this id: one, unless a file held the id twice."""
        from fraudlang.jobs.stored_events import explain_stored

        return explain_stored(self.store, self.load_model(model), str(id), source)

    def report(self, model: str | Path | Model, output: str | Path, **options: Any) -> Path:
        """Write a page to review a model's scores in, and return its path."""
        from fraudlang.jobs.reporting import report

        loaded = self.load_model(model)
        if not isinstance(model, str | Path):
            return report(self.store, loaded, str(loaded.folder or "DIR"), output, **options)
        return report(self.store, self._in_force(loaded), str(model), output, **options)

    def link(
        self, records: Records, output: str | Path | None = None, **options: Any
    ) -> LinkSummary:
        """Group events into campaigns, or with `known=` link them to known writers."""
        from fraudlang.jobs.linking.link import link

        return link(self.store, records, output, **options)

    def hands(self, **options: Any) -> list[dict[str, Any]]:
        """Find and store the groups of accounts that seem to be written by one hand."""
        from fraudlang.jobs.linking.hands import hands

        return hands(self.store, **options)

    def people(
        self,
        mail: Records,
        model: str | Path | Model | None = None,
        output: str | Path | None = None,
        **options: Any,
    ) -> list[dict[str, Any]]:
        """List the correspondents in a mailbox, with the share of their mail that suspects have."""
        from fraudlang.jobs.people.listing import people

        loaded = None if model is None else self.load_model(model)
        return people(self.store, mail, loaded, output, **options)

    def waves(self, since: str = "24h", **options: Any) -> list[dict[str, Any]]:
        """List the groups of recent events that are growing, the strongest first."""
        from fraudlang.jobs.waves import waves

        return waves(self.store, since, **options)

    def similar(
        self, id: str | None = None, text: str | None = None, **options: Any
    ) -> list[dict[str, Any]]:
        """List the stored events most like the one with this id, or like this text."""
        from fraudlang.jobs.similar import similar

        return similar(self.store, id, text, **options)

    def parse(self, records: Records, output: str | Path | None = None, **options: Any) -> None:
        """Write the parses of events as CoNLL-U. On Spark, they are stored too."""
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

        The values of one option are alternatives, and different options narrow each other.
        `older_than` is an age such as "180d". With `dry_run`, nothing is changed.
        """
        from fraudlang.jobs.forgetting import forget

        return forget(self.store, source, id, account, contact, older_than, dry_run)

    def add_user(self, name: str, role: str) -> str:
        """Add a user of the service, and give their secret, which is not stored."""
        return users.add_user(self.store, name, role)

    def revoke_user(self, name: str) -> None:
        """End a user's secret, links and sessions. Their verdicts stay."""
        users.revoke_user(self.store, name)

    def sign_in_link(self, name: str, site: str = "http://127.0.0.1:8000") -> str:
        """Make a link that signs a reviewer or lead in once, within an hour."""
        return site.rstrip("/") + users.sign_in_path(self.store, name)

    def back_up(self, file: str | Path) -> None:
        """Write everything in the embedded database, as of one moment, to a private file."""
        from fraudlang.store.backups import back_up

        back_up(self.store, file)

    def restore(self, file: str | Path) -> None:
        """Load a backup into an embedded database that holds nothing, and bring it up to date."""
        from fraudlang.store.backups import restore

        restore(self.store, file)

    def _in_force(self, model: Model) -> Model:
        from fraudlang.store.models import apply_threshold

        with self.store.begin() as connection:
            apply_threshold(connection, model)
        return model


def _folder_of(model: Any) -> str | Path:
    """A loaded model stands for the folder that it came from."""
    if isinstance(folder := getattr(model, "folder", model), str | Path):
        return folder
    raise FraudlangError(f"--model takes a model's folder, not a {type(model).__name__}.")


def _load_model(folder: str | Path, _last_change: object) -> Model:
    from fraudlang.models.model import Model

    return Model.load(folder)


def _new_answerer(*arguments: Any) -> Any:
    from fraudlang.jobs.answering import Answerer

    return Answerer(*arguments)


def _shaped_like(records: Any, batches: list[Any], columns: Mapping[str, type]) -> Any:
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
