"""Write files that appear whole or not at all."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fraudlang.errors import FraudlangError

STANDARD_OUTPUT = "standard output"


def is_stream(path: Path) -> bool:
    """Whether this is a device or a pipe, which must be written to rather than replaced."""
    # These stand for a descriptor even where the shell has pointed it at an ordinary file.
    if str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    with explain_write_failures(path):
        return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def replace_when_done(path: str | Path, *, private: bool = False) -> Iterator[Path]:
    """Give an empty file to write, which takes the place of `path` only if the block succeeds.

    A file that exists keeps its permissions. With `private`, a new one is for its owner alone.
    """
    path = Path(path).expanduser()
    if is_stream(path):
        yield path
        return
    target = Path(os.path.realpath(path))  # A symbolic link stays, and its target is replaced.
    named = target.parent / f".{target.name[:40]}.{secrets.token_hex(4)}.part"
    with explain_write_failures(path):
        if target.is_dir():
            raise FraudlangError(f"Cannot write {path}: it is a folder. Name a file in it.")
        old = target.stat() if target.exists() else None
        if old and not os.access(target, os.W_OK):
            raise FraudlangError(f"Cannot write {path}: it is read-only. Choose another name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = old.st_mode & 0o700 if old else 0o600 if private else 0o666
        descriptor, draft = _open_draft(named, mode)
    try:
        if old:
            _copy_permissions(old, draft)
        yield draft
        with explain_write_failures(path):
            if draft != named:
                os.link(draft, named, follow_symlinks=True)
            named.replace(target)
    finally:
        if descriptor is not None:
            os.close(descriptor)
        named.unlink(missing_ok=True)


def _open_draft(named: Path, mode: int) -> tuple[int | None, Path]:
    """Make a file with no name, so that `kill -9` leaves nothing. Only Linux has them."""
    if sys.platform == "linux":
        with suppress(OSError):  # as on NFS
            descriptors = Path("/proc/self/fd").resolve(strict=True)  # which children can use too
            descriptor = os.open(named.parent, os.O_TMPFILE | os.O_WRONLY, mode)
            return descriptor, descriptors / str(descriptor)
    named.touch(mode, exist_ok=False)
    return None, named


def _copy_permissions(old: os.stat_result, draft: Path) -> None:
    mode = old.st_mode & 0o777
    if hasattr(os, "chown"):  # not on Windows
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)  # Only root can. Without it, the owner is locked out.
    if draft.stat().st_gid != old.st_gid:
        mode &= 0o707 | (mode & 0o007) << 3  # Another group gets no more than everyone does.
    with suppress(OSError):  # Some file systems have no modes.
        draft.chmod(mode)


@contextmanager
def explain_write_failures(path: str | Path) -> Iterator[None]:
    """Turn an OSError into a FraudlangError that names `path`; "-" is standard output."""
    try:
        yield
    except BrokenPipeError:
        raise  # A reader such as `head` has had enough, which needs no message.
    except OSError as error:
        if str(path) in ("-", STANDARD_OUTPUT):
            path = STANDARD_OUTPUT
            _discard_unwritten_output()
        cause = error.strerror or error
        raise FraudlangError(f"Cannot write {path}: {cause}. Choose another place.") from error


def _discard_unwritten_output() -> None:
    """Empty the buffer of standard output, or Python would try it again on exit and complain."""
    with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        original = os.dup(descriptor := sys.stdout.fileno())
        try:
            os.dup2(nowhere.fileno(), descriptor)
            sys.stdout.flush()
        finally:
            os.dup2(original, descriptor)
            os.close(original)


def refuse_overwriting(records: object, output: str | Path | None) -> None:
    """Raise if `output` is the very file that the records are read from."""
    if not (output and isinstance(records, str | os.PathLike)):
        return
    paths = [Path(path).expanduser() for path in (records, output)]
    if all(path.is_file() for path in paths) and paths[0].samefile(paths[1]):
        raise FraudlangError(f"--output {output} would overwrite the input. Choose another name.")
