"""Whatever stops a command, nothing is lost or doubled, and running it again finishes the job."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import fraudlang
from fraudlang.postgres import EmbeddedServer
from tests.corpora import labelled_file, messages
from tests.listings import COMMAND, NEW_FILE, TEXTS, column, parse_csv, run, write_csv
from tests.payments import people, saved

ROWS = [(number, f"Listing {number}. {TEXTS[number % len(TEXTS)]}") for number in range(6000)]
# Runs a command that kills itself as it is about to make a call.
DYING = """
import os, sys
from unittest.mock import patch
from fraudlang.cli import main
with patch(sys.argv.pop(1), lambda *_, **__: os.kill(os.getpid(), 9)):
    main()
"""


def as_from_a_terminal():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it ignored
    # With many cores, every batch would be under way before the first was stored.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], text=True, preexec_fn=as_from_a_terminal, **pipes
    )


def die_at(call, *arguments):
    done = subprocess.run([sys.executable, "-c", DYING, call, *map(str, arguments)])
    assert done.returncode == -signal.SIGKILL


def wait_for_scores(child):
    while column("select count(*) from scores") == [0]:
        assert child.poll() is None
        time.sleep(0.01)


def assert_whole_but_unfinished():
    while column("select count(*) from pg_stat_activity where usename = user") != [1]:
        time.sleep(0.01)
    (counts,) = fraudlang.sql(
        "select (select count(*) from scores) as scores, (select count(*) from events) as events,"
        " (select count(*) from parses) as parses"
    )
    assert 0 < counts["scores"] == counts["events"] == counts["parses"] < len(ROWS)
    return counts["scores"]


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("FRAUDLANG_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_scoring_run(store, model_folder, tmp_path, ending):
    file, output = write_csv(tmp_path / "a.csv", ROWS), tmp_path / "scores.csv"
    child = start("score", file, "--model", model_folder, "-o", output)
    wait_for_scores(child)
    child.send_signal(ending)
    assert "Traceback" not in child.communicate()[1]
    assert child.returncode != 0
    assert not output.exists()
    assert list(tmp_path.iterdir()) == [file]
    stored = assert_whole_but_unfinished()
    assert fraudlang.score(file, model_folder, output).parsed == len(ROWS) - stored
    assert column("select count(*) from score_history") == [len(ROWS)]


@pytest.mark.parametrize("call", ["gensim.models.Word2Vec", "pathlib.Path.write_text"])
def test_training_killed_while_fitting_or_saving_leaves_the_old_model(store, model, tmp_path, call):
    old = model.save(tmp_path / "m")
    file = labelled_file(tmp_path / "a.csv", *messages(60))
    die_at(call, "train", file, "--model", tmp_path / "m")
    assert fraudlang.load_model(tmp_path / "m").version == old.version
    fraudlang.train(file, tmp_path / "m")
    assert column("select parsed_count from runs order by run_id") == [None, 0]
    assert column("select count(*) from event_versions") == [60]
    assert [row["live"] for row in fraudlang.versions(tmp_path / "m")] == [False, True]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core starts no workers")
def test_a_killed_comparison_leaves_no_process(tmp_path):
    child = start("enron", "compare", saved(people(), tmp_path / "a.csv"), "--models", "adaboost")
    while not any(own.cpu_times().user > 0.5 for own in psutil.Process(child.pid).children()):
        assert child.poll() is None
        time.sleep(0.05)
    child.kill()
    child.communicate(timeout=30)  # its pipes stay open for as long as a worker lives
    assert child.returncode == -signal.SIGKILL


def test_a_migration_killed_after_its_first_step(own_home):
    with EmbeddedServer(own_home).running():
        die_at("alembic.runtime.migration.HeadMaintainer.update_to_step", "sql", "select 1")
        assert column("select count(*) from event_scores") == [0]


def test_the_server_killed_during_a_load(model_folder, own_home, tmp_path):
    file = write_csv(tmp_path / "a.csv", ROWS)
    with EmbeddedServer(own_home).running():
        child = start("score", file, "--model", model_folder, "-o", tmp_path / "scores.csv")
        wait_for_scores(child)
        backends = column("select pid from pg_stat_activity where pid <> pg_backend_pid()")
        child.send_signal(signal.SIGSTOP)
        os.kill(int((own_home / "postgres/data/postmaster.pid").read_text().split()[0]), 9)
        subprocess.run(["kill", "-9", *map(str, backends)], capture_output=True)
        child.send_signal(signal.SIGCONT)
        message = child.communicate()[1]
        assert child.returncode == 1
        assert "run the command again" in message
        assert "Traceback" not in message
    with EmbeddedServer(own_home).running():
        stored = assert_whole_but_unfinished()
        assert fraudlang.score(file, model_folder).parsed == len(ROWS) - stored
        assert column("select count(*) from score_history") == [len(ROWS)]


def test_four_runs_at_once_on_a_store_that_does_not_exist_yet(model_folder, own_home, tmp_path):
    files = [write_csv(tmp_path / f"{n}.csv", ROWS[100 * n : 100 * n + 500]) for n in (0, 1, 2)]
    children = [start("score", file, "--model", model_folder) for file in [*files, files[0]]]
    outputs = [child.communicate() for child in children]
    assert [len(parse_csv(scores)) for scores, _ in outputs] == [500] * 4, outputs[0][1]
    assert not EmbeddedServer(own_home).status().running
    assert column("select count(*) from score_history") == [1500]
    assert column("select count(*) from parses") == [700]


@pytest.mark.parametrize("command", ["score", "parse", "sql"])
def test_a_closed_pipe_ends_a_command_quietly(store, model_folder, tmp_path, command):
    file = write_csv(tmp_path / "a.csv", ROWS[:1500])
    child = start(
        command,
        *{
            "score": (file, "--model", model_folder),
            "parse": (file,),
            "sql": ("select * from generate_series(1, 200000)",),
        }[command],
    )
    child.stdout.readline()
    child.stdout.close()
    message = child.stderr.read()
    child.wait()
    assert not any(word in message for word in ("Traceback", "Error", "Exception"))


def test_a_backup_comes_back_whole(store, model, tmp_path, monkeypatch):
    fraudlang.score(NEW_FILE, model)
    queue, backup = fraudlang.sql("review_queue"), tmp_path / "a.dump"
    run("db", "backup", backup)
    assert backup.stat().st_mode & 0o077 == 0
    assert "is no backup" in run("db", "backup", write_csv(tmp_path / "a.csv", []), status=1).stderr
    assert "already holds" in run("db", "restore", backup, status=1).stderr
    monkeypatch.setenv("FRAUDLANG_HOME", str(tmp_path / "home"))
    (tmp_path / "cut.dump").write_bytes(backup.read_bytes()[:-2000])
    assert "Nothing was changed" in run("db", "restore", tmp_path / "cut.dump", status=1).stderr
    run("db", "restore", backup)
    assert fraudlang.sql("review_queue") == queue != []
    assert fraudlang.score(NEW_FILE, model).parsed == 0
