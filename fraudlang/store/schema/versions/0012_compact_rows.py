"""Store the scores of passed table rows in packs."""

from pathlib import Path

from alembic import op

from fraudlang.store.schema import run_script

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    run_script(op.get_bind(), Path(__file__).with_suffix(".sql").read_text("utf-8"))
