"""Whom the store holds under suspicion."""

from collections.abc import Sequence

from sqlalchemy import Connection, Row

from fraudlang.store.judged import catch_up


def judged_accounts(connection: Connection) -> dict[str, bool]:
    """Map each account that has a verdict to whether it is banned, or else trusted."""
    rows = connection.exec_driver_sql(
        """
        select account, standing
        from (select distinct account from verdicts where account is not null) judged,
            account_standing(account) standing
        where standing is not null
        """
    )
    return {row.account: row.standing for row in rows}


def confirmed_frauds(connection: Connection) -> Sequence[Row]:
    """Fetch the id, account and other cells of each fraud that is not a trusted account's."""
    connection.exec_driver_sql("select lock_records()")
    catch_up(connection)
    return connection.exec_driver_sql(
        """
        select record_id, account, coalesce(
            (select fields from event_versions where event_key = j.key limit 1), '{}'
        ) as fields
        from judged_records j
        where is_fraud and not by_ban and account_standing(account) is not false
        order by stored_at, record_id
        """
    ).all()
