"""Links between accounts by style, and the known writers as they were last learned."""

from pathlib import Path

from alembic import op

from fraudlang.store.schema import run_script

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    run_script(op.get_bind(), Path(__file__).with_suffix(".sql").read_text("utf-8"))
