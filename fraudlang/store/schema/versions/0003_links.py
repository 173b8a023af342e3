"""Campaigns and links to known writers, with the views over them."""

from pathlib import Path

from alembic import op

from fraudlang.store.schema import run_script

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    run_script(op.get_bind(), Path(__file__).with_suffix(".sql").read_text("utf-8"))
