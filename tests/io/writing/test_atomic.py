import os

import pytest

from fraudlang.io.writing.atomic import replace_when_done
from fraudlang.io.writing.tables import open_output


def test_the_file_appears_at_the_end_with_usual_permissions(tmp_path):
    path, usual = tmp_path / "report.html", tmp_path / "usual"
    usual.touch()
    with replace_when_done(path) as draft:
        draft.write_text("done")
        assert not path.exists()
    assert (path.read_text(), path.stat().st_mode) == ("done", usual.stat().st_mode)


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_file_and_its_draft_keep_the_old_mode(tmp_path, mode, private):
    (path := tmp_path / "a").touch()
    path.chmod(mode)
    with replace_when_done(path, private=private) as draft:
        assert draft.stat().st_mode & 0o777 == mode
    assert path.stat().st_mode & 0o777 == mode


def test_a_new_private_file(tmp_path):
    with open_output(path := tmp_path / "a.csv", {"id": str}, private=True):
        assert list(tmp_path.iterdir()) == []
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="giving a file away needs root")
def test_the_group_is_kept_or_else_loses_its_rights(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    def replaced():
        with replace_when_done(path):
            pass
        return path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o777

    (path := tmp_path / "a").touch()
    path.chmod(0o664)
    os.chown(path, 123, 456)
    assert replaced() == (123, 456, 0o664)
    monkeypatch.setattr(os, "chown", refuse)
    assert replaced() == (0, os.getegid(), 0o644)


def test_a_link_stays_a_link(tmp_path):
    link = tmp_path / "latest"
    link.symlink_to("today")
    with replace_when_done(link) as draft:
        draft.write_text("done")
    assert link.is_symlink()
    assert (tmp_path / "today").read_text() == "done"


def test_a_pipe_is_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with replace_when_done(pipe) as draft:
        assert draft == pipe
    assert pipe.is_fifo()
