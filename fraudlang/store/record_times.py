"""When records happened. Scoring or exporting one again does not make it new."""

from datetime import datetime

from sqlalchemy import Connection

# For a group of all the rows of one subject: its own time, or else its first arrival.
TIME_OF_SUBJECT = "coalesce(as_time(max(moment)), min(stored_at))"


def latest_time(connection: Connection, records: str) -> datetime | None:
    """Find the time to count back from, in a relation with a column `time`. None if it is empty.

    A time in the future, such as a mistyped year, must not hide all the other records.
    """
    return connection.exec_driver_sql(
        "select coalesce(max(time) filter (where time <= clock_timestamp()), now()) "
        f"from {records} having count(*) > 0"
    ).scalar()
