"""Full disks and oversized input, in processes whose files and memory are capped."""

import gzip
import os
import resource
import subprocess

import pytest

import fraudlang
from tests.listings import COMMAND, PAST_FILE, SCAM, TEXTS, parse_csv, run, write_csv

_MEMORY = 2 * 2**30


def capped(kind, most, *arguments):
    def cap():
        resource.setrlimit(kind, (most, most))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])  # each thread has a stack

    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.parametrize("name", ["scores.csv", "scores.parquet", "scores.xlsx"])
def test_a_full_disk_leaves_the_earlier_output(store, model_folder, tmp_path, name):
    file, output = write_csv(tmp_path / "a.csv", enumerate(TEXTS)), tmp_path / "out" / name
    output.parent.mkdir()
    output.write_text("yesterday")
    done = capped(resource.RLIMIT_FSIZE, 2000, "score", file, "--model", model_folder, "-o", output)
    assert (done.returncode, "Cannot write" in done.stderr) == (1, True)
    assert [path.read_text() for path in output.parent.iterdir()] == ["yesterday"]


def test_a_full_disk_leaves_the_earlier_model(store, vote_model, tmp_path):
    old = vote_model.save(tmp_path)
    done = capped(resource.RLIMIT_FSIZE, 50_000, "train", PAST_FILE, "--model", tmp_path)
    assert (done.returncode, "Cannot write" in done.stderr) == (1, True)
    assert fraudlang.load_model(tmp_path).version == old.version


def test_a_read_only_folder_is_refused_before_any_work(store, model_folder):
    # Not even root can write there.
    for command in (("train", "--model"), ("score", "--model", model_folder, "-o")):
        assert "Cannot write" in run(*command, "/proc/a.csv", PAST_FILE, status=1).stderr
    assert fraudlang.sql("select * from runs") == []


def test_oversized_events_get_a_status_in_bounded_memory(store, model_folder, tmp_path):
    texts = ["<b>a</b>" * 4_000_000, "word " * 500_000, "word " * 390_000, "A" * 1_000_000, SCAM]
    file = write_csv(tmp_path / "a.csv", enumerate(texts))
    done = capped(resource.RLIMIT_DATA, _MEMORY, "score", file, "--model", model_folder)
    statuses = [row["status"].partition(":")[0] for row in parse_csv(done.stdout)]
    assert statuses == ["too long", "too long", "ok", "ok", "ok"]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.jsonl.gz"])
def test_an_endless_line_is_refused_in_bounded_memory(store, model_folder, tmp_path, name):
    start = b"id,text\n1," if "csv" in name else b'{"text": "'
    (tmp_path / name).write_bytes(gzip.compress(start) + gzip.compress(b"a" * 2**24) * 256)
    done = capped(resource.RLIMIT_DATA, _MEMORY, "score", tmp_path / name, "--model", model_folder)
    assert (done.returncode, "line of over 200 MB" in done.stderr) == (1, True)
