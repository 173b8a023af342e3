"""Events, parses, models, runs and scores, with the views over them."""

from pathlib import Path

from alembic import op

from fraudlang.store.schema import run_script

revision = "0001"
down_revision = None


def upgrade() -> None:
    run_script(op.get_bind(), Path(__file__).with_suffix(".sql").read_text("utf-8"))
