"""What the store remembers of fraud, and acts on: ties, accounts and rules."""

from pathlib import Path

from alembic import op

from fraudlang.store.schema import run_script

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    run_script(op.get_bind(), Path(__file__).with_suffix(".sql").read_text("utf-8"))
