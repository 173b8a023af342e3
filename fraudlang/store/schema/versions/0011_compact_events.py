"""Events stored in fewer bytes, and what the shipped queries need at a million."""

from pathlib import Path

from alembic import op

from fraudlang.store.schema import run_script

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    run_script(op.get_bind(), Path(__file__).with_suffix(".sql").read_text("utf-8"))
