"""Find columns by name, and the text, label and id columns by their usual names."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from fraudlang.errors import FraudlangError

# For each role, groups of equally good names, the best group first.
_USUAL_NAMES = {
    "text": (
        "text",
        "description body message content review sms email_text email_body message_body "
        "message_text body_text review_text review_body job_description event_description "
        "description_html full_text",
        "comment post html msg advert listing letter document tweet",
    ),
    "label": (
        "label",
        "labels class target verdict fraud is_fraud fraudulent is_fraudulent fraud_label "
        "spam is_spam scam is_scam deceptive acct_type",
    ),
    "id": (
        "id",
        "event_id object_id listing_id job_id message_id review_id post_id advert_id ad_id "
        "item_id record_id row_id doc_id document_id",
        "uuid guid",
    ),
}


def _normalised(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


_GROUPS = {
    role: [set(map(_normalised, group.split())) for group in groups]
    for role, groups in _USUAL_NAMES.items()
}


def usual_roles(names: Iterable[str]) -> set[str]:
    """Name the roles, such as "text" or "label", for which one of these names is usual."""
    loose = {_normalised(name) for name in names if len(name) < 100}
    return {role for role, groups in _GROUPS.items() if any(loose & group for group in groups)}


def subject_columns(names: Iterable[str]) -> list[str]:
    usual = ("subject", "subjectline", "emailsubject", "mailsubject", "messagesubject")
    return [name for name in names if _normalised(name) in usual]


def match_column(columns: Sequence[str], name: str) -> str | None:
    """Find the column called `name`. Failing an exact match, ignore case, spaces, `_` and `-`."""
    if name in columns:
        return name
    matches = [column for column in columns if _normalised(column) == _normalised(name)]
    if len(matches) > 1:
        raise FraudlangError(
            f"The name {name!r} fits several columns: {listed_columns(matches)}. "
            "Give one exactly as it is spelt, or rename the others."
        )
    return matches[0] if matches else None


def first_column(columns: Sequence[str], names: Iterable[str]) -> str | None:
    """Find the column for the first of `names` that has one."""
    return next(filter(None, (match_column(columns, name) for name in names)), None)


def find_column(columns: Sequence[str], role: str, requested: str | None = None) -> str | None:
    """Find the `requested` column, or else the one with a usual name for the role, or None."""
    if requested is not None:
        found = match_column(columns, requested)
        if found is None:
            raise FraudlangError(_no_such_column(columns, role, requested))
        return found
    for group in _GROUPS[role]:
        candidates = [column for column in columns if _normalised(column) in group]
        if len(candidates) > 1:
            raise FraudlangError(
                f"Several columns could be the {role}: {listed_columns(candidates)}. "
                f"Choose with --{role}, as in --{role} {candidates[0]!r}."
            )
        if candidates:
            return candidates[0]
    return None


def _no_such_column(columns: Sequence[str], role: str, requested: str) -> str:
    by_loose_name = {_normalised(column): column for column in columns}
    closest = difflib.get_close_matches(_normalised(requested), by_loose_name, n=1)
    hint = f" Did you mean {by_loose_name[closest[0]]!r}?" if closest else ""
    return (
        f"There is no column {requested!r} for --{role}.{hint} "
        f"The columns are: {listed_columns(columns)}."
    )


def listed_columns(columns: Sequence[str], most: int = 60) -> str:
    more = f" and {len(columns) - most} more" if len(columns) > most else ""
    return ", ".join(repr(column[:60]) for column in columns[:most]) + more


def as_names(given: str | Sequence[str]) -> tuple[str, ...]:
    """Give an option's one value, or its several, as a tuple."""
    return (given,) if isinstance(given, str) else tuple(given)
