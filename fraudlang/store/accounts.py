"""What the store knows of some accounts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Row

from fraudlang.models.accounts import RECENT
from fraudlang.store.identity import account_subject
from fraudlang.store.marks import low_half

_SCORES_OF = (
    "select record_id, moment, score, flagged, subject, last_run, model_id from scores "
    "where account = name and is_text = kind and score is not null and"
)
# Those in the file's period, and the last few before it, with a time or without.
_SCORES = f"""
    select distinct on (number, kind, record_id, moment) number - 1, record_id, moment,
        kind = %(is_text)s, score,
        -- By its own score, since another account may have brought a tie about.
        case when kind <> %(is_text)s and flagged
            and score > (select threshold from models where model_id = s.model_id)
        then not exists (
            select from judged_records where subject = s.subject and not is_fraud offset 0
        ) end, last_run
    from unnest(%(accounts)s::text[]) with ordinality given (name, number),
        unnest(array[true, false]) kind, lateral (
            ({_SCORES_OF} moment between %(first)s and %(last)s) union all
            ({_SCORES_OF} moment < %(first)s order by moment desc limit {RECENT}) union all
            ({_SCORES_OF} moment is null order by moment desc, last_run desc limit {RECENT})
        ) s
    order by number, kind, record_id, moment, last_run desc
"""
_EACH = "from unnest(%(accounts)s::text[]) with ordinality given (name, number), lateral"
# A cleared payment says little of a listing, but a fraud of any kind says much.
_LABELS = f"""
    select number - 1, record_id, moment, known_at, is_fraud {_EACH} (
        select * from judged_records where account = name offset 0
    ) j where not by_ban and (is_fraud or is_text = %(is_text)s)
"""
_TIES = f"select number - 1, since {_EACH} ties_of_account(name) where not was_first"
_STANDINGS = """
    select number - 1, s.label, case when given_at < stored_at - interval '1 minute'
        then date_part('epoch', given_at) end
    from unnest(%(subjects)s::uuid[]) with ordinality given (subject, number)
    join standing_verdicts s using (subject) join verdicts using (verdict_id)
    where account_standing(account) is not null
"""


class AccountFacts(NamedTuple):
    """Each row begins with its account's place among those that were asked for."""

    scores: Sequence[Row]  # id, moment, of the same kind, score, counts against it, run
    labels: Sequence[Row]  # id, moment, when the verdict was given if earlier than stored, label
    ties: Sequence[Row]  # the moment since which it holds
    standings: Sequence[Row]  # banned or trusted, and when as for labels


def account_facts(
    connection: Connection, accounts: list[str], is_text: bool, first: float, last: float
) -> AccountFacts:
    """Fetch what bears on records of one kind between two moments."""
    values = {"accounts": accounts, "is_text": is_text, "first": first, "last": last}
    values["subjects"] = [account_subject(name).hex() for name in accounts]
    queries = (_SCORES, _LABELS, _TIES, _STANDINGS)
    return AccountFacts._make(connection.exec_driver_sql(query, values).all() for query in queries)


class Use(NamedTuple):
    """An earlier event of an account."""

    runs: list[int]  # the low halves of those that it is filed under
    contacts: list[int]  # their marks
    moment: float | None
    stored_at: float

    def count_among(self, marks: set[int]) -> int:
        """Count those of the marks that it has."""
        return sum(mark in self.contacts or low_half(mark) in self.runs for mark in marks)


def earlier_uses(connection: Connection, accounts: set[str]) -> dict[str, list[Use]]:
    """Fetch the marks of each account's first events that are no confirmed fraud."""
    uses = defaultdict(list)
    for name, *use in connection.exec_driver_sql(
        """
        select name, array[run_1, run_2, run_3],
            array(select mark_of(unnest(string_to_array(contacts, E'\\n')))), moment,
            date_part('epoch', (
                select min(stored_at) from event_versions where subject = e.subject
            ))
        from unnest(%s::text[]) name, lateral (
            select * from event_versions where account = name order by moment limit 200
        ) e
        where is_filed and not exists (
            select from judged_records where subject = e.subject and is_fraud offset 0
        )
        """,
        (list(accounts),),
    ):
        uses[name].append(Use(*use))
    return uses
