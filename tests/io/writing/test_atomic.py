import os

from fraudlang.io.writing.atomic import replace_when_done


def test_the_file_appears_at_the_end_with_usual_permissions(tmp_path):
    path, usual = tmp_path / "report.html", tmp_path / "usual"
    usual.touch()
    with replace_when_done(path) as draft:
        draft.write_text("done")
        assert not path.exists()
    assert (path.read_text(), path.stat().st_mode) == ("done", usual.stat().st_mode)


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
