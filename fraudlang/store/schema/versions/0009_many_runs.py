"""Keep queries quick where the service has stored millions of small runs."""

from pathlib import Path

from alembic import op

from fraudlang.store.schema import run_script

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    run_script(op.get_bind(), Path(__file__).with_suffix(".sql").read_text("utf-8"))
