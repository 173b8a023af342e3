"""Report notes and progress as log records, so that only the command line knows of terminals."""

import logging

log = logging.getLogger("fraudlang")
steps = log.getChild("progress")


def advance(task: str, share: float | None = None, detail: str = "") -> None:
    """Say what is being done now and, where it is known, what share of it is done."""
    steps.debug("%s %s", task, detail, extra={"task": task, "share": share, "detail": detail})
