"""What the service keeps: its users, and reviewers' work on the queue."""

from pathlib import Path

from alembic import op

from fraudlang.store.schema import run_script

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for script in sorted(Path(__file__).parent.glob("0008_*.sql")):
        run_script(op.get_bind(), script.read_text("utf-8"))
    run_script(op.get_bind(), "select keep_out_of_statistics(array[]::text[])")
