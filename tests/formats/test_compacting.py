"""Migration 0011 packs events, parses, marks and evidence, and loses nothing."""

import subprocess
from hashlib import sha256
from pathlib import Path

import psycopg2
import pytest

import fraudlang
from fraudlang.linking.marks import marks_of
from fraudlang.postgres import EmbeddedServer, binaries
from fraudlang.store.marks import mark_columns
from fraudlang.store.parses import find_parses, parses_of
from tests.store.test_packing import ARRAYS, random_parses

DUMP = Path(__file__).with_name("format-2") / "schema-0010.dump"
EXACT = {
    "events": "event_key, description, fields, label, account, time, stored_at",
    "dependencies": "*",
    "dependency_scores": "*",
    "sentence_scores": "event_key, model, sentence, contribution, sentence_number, start_char, "
    "end_char, round(score::numeric, 11)",
    "event_contacts": "*",
    "event_campaigns": "*",
    "linked_events": "*",
}
# The first event gets a sibling for each parse, whose text is not its description.
ADD = """
    insert into parses values (%(hash)s, 'builtin-1', %(text)s, %(words)s, %(starts)s, %(ends)s,
        %(heads)s, %(relations)s, %(tags)s, %(sentence_starts)s);
    insert into event_versions
        (event_key, lineage, subject, source, event_id, description, fields, text_hash, parser,
        last_run)
    select %(hash)s, lineage, %(hash)s, source, event_id, 'as it came', '{}', %(hash)s,
        'builtin-1', 99
    from event_versions where lineage <> event_key order by stored_at, event_key limit 1
"""


def shown(cursor):
    for view, columns in EXACT.items():
        cursor.execute(f"select own::text from (select {columns} from {view}) own order by 1")
        yield view, cursor.fetchall()


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    """The workspace, and what the views and the marks were before."""
    server = EmbeddedServer(home := tmp_path_factory.mktemp("compacted"))
    with server.running():
        url = server.url("fraudlang")
        program = binaries.packaged_installation() / "bin/pg_restore"
        subprocess.run([program, "-O", "-d", url, DUMP], env=binaries.environment(), check=True)
        connection = psycopg2.connect(url, options="-c search_path=fraudlang")
        connection.autocommit = True
        cursor = connection.cursor()
        for parse in random_parses():
            values = {name: getattr(parse, name).tolist() for name in ARRAYS}
            values["hash"] = sha256(parse.text.encode()).hexdigest()[:32]
            cursor.execute(ADD, values | {"text": parse.text, "words": "\t".join(parse.words)})
        before = dict(shown(cursor))
        with fraudlang.Workspace(home=home) as workspace:
            workspace.store.check()
            yield workspace, before, dict(shown(cursor))
        connection.close()


def test_the_views_show_what_they_showed(migrated):
    _, before, after = migrated
    assert all(before[view] for view in ("dependency_scores", "sentence_scores", "events"))
    assert after == before


def test_odd_parses_are_packed_as_python_would(migrated):
    parses = random_parses()
    with migrated[0].store.begin() as connection:
        found = find_parses(connection, [own.text for own in parses], "builtin-1")
    for parse in parses:
        assert found[parse.text].words == parse.words
        for name in ARRAYS:
            assert getattr(found[parse.text], name).tolist() == getattr(parse, name).tolist()


def test_marks_are_narrowed_as_python_would(migrated):
    with migrated[0].store.begin() as connection:
        rows = connection.exec_driver_sql(
            "select *, cleaned_text(e) as text from event_versions e where sketch is not null"
        ).all()
        fresh = mark_columns(marks_of(parses_of(connection, rows), [row.fields for row in rows]))
    assert rows and [bytes(row.sketch) for row in rows] == fresh["sketch"]
    runs = zip(fresh["run_1"], fresh["run_2"], fresh["run_3"], strict=True)
    for row, own in zip(rows, runs, strict=True):
        assert {row.run_1, row.run_2, row.run_3} == (set(own) if row.is_filed else {None})
