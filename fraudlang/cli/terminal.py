"""Show notes, progress and errors on standard error."""

import errno
import logging
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fraudlang.errors import FraudlangError
from fraudlang.io.writing.terminal import printable
from fraudlang.progress import log, steps

_BAR_WIDTH = 24
_SECONDS_BETWEEN_LOGGED_STEPS = 5


@contextmanager
def reporting_to_terminal() -> Iterator[None]:
    """Show progress, and turn an error that the user can fix into a message and exit status 1."""
    handler = _Reporter()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    steps.setLevel(logging.DEBUG)
    # Unwind as for Ctrl-C, so that drafts are removed and the embedded server stops.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except FraudlangError as error:
        log.error("Error: %s", error.for_command)
        sys.exit(1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        log.error("Error: %s. Make room, and run the command again.", error.strerror)
        sys.stdout = None  # or Python would try to flush it once more
        sys.exit(1)
    except MemoryError:
        log.error("Error: out of memory. Use fewer rows, or a larger machine.")
        sys.exit(1)
    finally:
        handler.clear()
        log.removeHandler(handler)


class _Reporter(logging.Handler):
    """Prints log records. Progress redraws one line on a terminal, and is rare in a log."""

    def __init__(self) -> None:
        super().__init__()
        self._live = sys.stderr.isatty()
        self._drawn = False
        self._logged_at = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        self.clear()
        if record.name != steps.name:
            print(printable(record.getMessage()), file=sys.stderr)
            return
        task, share, detail = (getattr(record, name) for name in ("task", "share", "detail"))
        if not task:
            return
        done = "" if share is None else f"{share:4.0%} "
        if self._live:
            bar = "" if share is None else f"[{'#' * int(share * _BAR_WIDTH):{_BAR_WIDTH}}] "
            line = f"{task} {bar}{done}{detail}"[: shutil.get_terminal_size().columns - 1]
            print(line, end="", file=sys.stderr, flush=True)
            self._drawn = True
        elif time.monotonic() - self._logged_at > _SECONDS_BETWEEN_LOGGED_STEPS:
            print(f"{task} {done}{detail}".rstrip(), file=sys.stderr)
            self._logged_at = time.monotonic()

    def clear(self) -> None:
        if self._drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._drawn = False
