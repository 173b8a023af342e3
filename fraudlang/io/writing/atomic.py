"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fraudlang.errors import FraudlangError


def is_stream(path: Path) -> bool:
    """Whether this is a device or a pipe, which must be written to rather than replaced."""
    # These stand for a descriptor even where the shell has pointed it at an ordinary file.
    if str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    with explain_write_failures(path):
        return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def replace_when_done(path: str | Path) -> Iterator[Path]:
    """Give an empty file to write, which takes the place of `path` only if the block succeeds."""
    path = Path(path).expanduser()
    if is_stream(path):
        yield path
        return
    target = Path(os.path.realpath(path))  # A symbolic link stays, and its target is replaced.
    draft = target.parent / f".{target.name[:40]}.{secrets.token_hex(4)}.part"
    with explain_write_failures(path):
        if target.is_dir():
            raise FraudlangError(f"Cannot write {path}: it is a folder. Name a file in it.")
        if target.exists() and not os.access(target, os.W_OK):
            raise FraudlangError(f"Cannot write {path}: it is read-only. Choose another name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(exist_ok=False)
    try:
        yield draft
        with explain_write_failures(path):
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def explain_write_failures(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # A reader such as `head` has had enough, which needs no message.
    except OSError as error:
        cause = error.strerror or error
        raise FraudlangError(f"Cannot write {path}: {cause}. Choose another place.") from error


def refuse_overwriting(file: str | Path, output: str | Path | None) -> None:
    paths = [Path(path).expanduser() for path in (file, output or "")]
    if all(path.is_file() for path in paths) and paths[0].samefile(paths[1]):
        raise FraudlangError(f"--output {output} would overwrite the input. Choose another name.")
