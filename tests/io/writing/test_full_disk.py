import gc
import random
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from fraudlang.errors import FraudlangError
from fraudlang.io.writing import parquet
from fraudlang.io.writing.tables import open_output

pytestmark = [
    pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full"),
    pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning"),
]
FORMATS = [
    "csv",
    "tsv",
    "json",
    "jsonl",
    "parquet",
    "xlsx",
    "csv.gz",
    "csv.bz2",
    "json.xz",
    "csv.zst",
]


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def write(path, rows):
    noise = random.Random(0)
    with open_output(path, {"text": str}) as output:
        output.write([noise.randbytes(500).hex()] for _ in range(rows))


@pytest.mark.parametrize("rows", [1, 1000], ids=["at close", "at write"])
@pytest.mark.parametrize("extension", FORMATS)
def test_one_message_and_the_old_file(tmp_path, monkeypatch, extension, rows):
    monkeypatch.setattr(parquet, "_GROUP_BYTES", 100_000)
    (path := tmp_path / f"a.{extension}").write_text("old")
    with pytest.raises(FraudlangError, match="File too large"), files_limited_to(100):
        write(path, rows)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    (full := tmp_path / f"full.{extension}").symlink_to("/dev/full")
    with pytest.raises(FraudlangError, match="No space left"):
        write(full, rows)
    gc.collect()


@pytest.mark.parametrize("extension", FORMATS)
def test_a_full_disk_does_not_hide_the_callers_error(tmp_path, extension):
    (full := tmp_path / f"full.{extension}").symlink_to("/dev/full")
    with pytest.raises(KeyError), open_output(full, {"text": str}) as output:
        output.write([["a"]])
        raise KeyError


@pytest.mark.parametrize("rows", [1, 100_000])
@pytest.mark.parametrize("as_json", [False, True])
def test_standard_output(monkeypatch, rows, as_json):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    code = (
        "from fraudlang.cli.terminal import reporting_to_terminal\n"
        "from fraudlang.io.writing.tables import open_output\n"
        f"with reporting_to_terminal(), open_output('-', dict(n=int), as_json={as_json}) as out:\n"
        f"    out.write([[1]] * {rows})"
    )
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([sys.executable, "-c", code], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"Cannot write standard output: No space left" in done.stderr
