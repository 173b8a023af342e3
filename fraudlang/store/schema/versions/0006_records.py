"""One table of scores and one log of verdicts, for events and table rows."""

from pathlib import Path

from alembic import op

from fraudlang.store.schema import run_script

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    run_script(op.get_bind(), Path(__file__).with_suffix(".sql").read_text("utf-8"))
