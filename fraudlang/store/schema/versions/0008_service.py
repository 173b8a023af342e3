"""What the service keeps: its users, and reviewers' work on the queue."""

from pathlib import Path

from alembic import op

from fraudlang.store.schema import run_script

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    run_script(op.get_bind(), Path(__file__).with_suffix(".sql").read_text("utf-8"))
