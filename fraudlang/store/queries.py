"""Run the user's SQL, or one of the shipped queries by name."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import psycopg2

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.header import distinct_names
from fraudlang.store.connection import Store
from fraudlang.store.sources import check_source

# The wheel carries the checkout's top-level folder beside this file.
_PACKAGED = Path(__file__).with_name("sql")
_FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "sql"
_STREAMABLE = re.compile(r"[\s(]*(?:select|with|table|values)\b[^;]*;?\s*", re.I)
_WRITES = re.compile(r"\b(?:insert|update|delete|merge|into)\b", re.I)
_NOT_CODE = re.compile(r"""--.*|/\*[\s\S]*?\*/|'[^']*'|"[^"]*"|(\$\w*\$)[\s\S]*?\1""")
_LIFTS_READ_ONLY = re.compile(r"(?:^|;)\s*(?:commit|end|rollback|abort)\b[^;]*;\s*[^\s;]", re.I)
_SETTING = re.compile(r"current_setting\('fraudlang\.(\w+)'")
_TYPES = {16: bool, 20: int, 21: int, 23: int, 25: str, 700: float, 701: float}
_ROWS_PER_FETCH = 2_000


class Result(NamedTuple):
    columns: dict[str, type]
    rows: Iterator[tuple[Any, ...]]


def shipped_queries() -> dict[str, str]:
    return {file.stem: file.read_text("utf-8") for file in sorted(_FOLDER.glob("*.sql"))}


def _query_text(query: str, settings: Mapping[str, object]) -> str:
    """The SQL that `query` is or names: a shipped query, or a `.sql` file."""
    query = query.strip()
    if query.endswith(".sql") and Path(query).is_file():
        query = Path(query).read_text("utf-8-sig", errors="replace")
    elif re.fullmatch(r"[\w./-]*", query):
        shipped = shipped_queries()
        if (name := Path(query).stem.replace("-", "_")) not in shipped:
            raise FraudlangError(
                f"There is no query named {query!r}. Give SQL, or one of: {', '.join(shipped)}."
            )
        query = shipped[name]
    known = sorted({*_SETTING.findall(query), *("source", "limit") * ("head_of_queue" in query)})
    if unknown := sorted(set(settings) - set(known)):
        raise FraudlangError(
            f"This query has no setting {unknown[0]!r}. It has: {', '.join(known) or 'none'}."
        )
    return query


@contextmanager
def run_query(
    store: Store, query: str, settings: Mapping[str, object], *, write: bool
) -> Iterator[Result]:
    """Rows stream from the server where the statement allows it."""
    bare = _NOT_CODE.sub(" ", query := _query_text(query, settings))
    if not write and _LIFTS_READ_ONLY.search(bare):
        raise FraudlangError("That query may change data. Add --write if you mean to.")
    with store.begin() as connection:
        if source := settings.get("source"):  # or a typing error would pass for an empty queue
            check_source(connection, str(source))
        driver: Any = connection.connection
        with driver.cursor() as cursor:
            if not write:
                cursor.execute("set transaction read only")
            cursor.execute("set local cursor_tuple_fraction = 1")
            for name, value in settings.items():
                cursor.execute("select set_config(%s, %s, true)", (f"fraudlang.{name}", str(value)))
        streams = _STREAMABLE.fullmatch(bare) and not _WRITES.search(bare)
        # A cursor would keep Postgres to one core, and the shipped queries give few rows.
        streams = streams and query not in shipped_queries().values()
        cursor = driver.cursor("result") if streams else driver.cursor()
        try:
            cursor.execute(query)
            first = cursor.fetchmany(_ROWS_PER_FETCH) if streams or cursor.description else []
            described = cursor.description or []
            names = distinct_names([column.name for column in described])
            kinds = [_TYPES.get(column.type_code, object) for column in described]
            rest = cursor if len(first) == _ROWS_PER_FETCH else ()
            yield Result(dict(zip(names, kinds, strict=True)), chain(first, rest))
            if not write:  # which also undoes any `set` in the query
                connection.rollback()
        except psycopg2.errors.ReadOnlySqlTransaction:
            raise FraudlangError("That query changes data. Add --write if you mean to.") from None
        except psycopg2.Error as error:
            if not error.pgcode:
                raise
            hint = error.diag.message_hint or ""
            raise FraudlangError(f"SQL error: {error.diag.message_primary}. {hint}") from None
