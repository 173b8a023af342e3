"""Put the reasons for a decision in plain words, such as a lead could send to a seller."""

from collections.abc import Sequence

import numpy as np

from fraudlang.arrays import Floats
from fraudlang.evaluation.calibration import probability
from fraudlang.language.parsing.parse import Parse
from fraudlang.models.accounts import Past
from fraudlang.models.text.aggregation import Evidence

_WORTH_SAYING = 0.25  # log-odds
_QUOTED_WORDS, _QUOTED_CHARACTERS = 25, 240
_QUOTED_HIDDEN = 60


def account_reasons(past: Past, terms: Floats, flagged: bool) -> list[str]:
    """Say what in one record's past speaks for its action, the weightiest first."""
    usual = f"{probability(np.nan_to_num(past.log_odds)):.2f}"
    usual = {"1.00": "over 0.99", "0.00": "under 0.01"}.get(usual, usual)  # nothing is certain
    sentences = (
        f"The account has {_count(past.frauds, 'confirmed fraud')}.",
        f"The account has {_count(past.cleared, 'cleared record')}.",
        f"The account's last record scored {usual}."
        if past.scored == 1
        else f"The account's last {past.scored:.0f} records scored {usual} on average.",
        f"The account has {_count(past.other_kind, 'flagged record')} of another kind.",
        "The account has used a contact of a confirmed fraud or a banned account.",
        "The account is trusted.",
    )
    sizes = terms if flagged else -terms
    return [sentences[place] for place in np.argsort(-sizes) if sizes[place] >= _WORTH_SAYING]


def wording_reason(
    parse: Parse, evidence: Evidence, columns: Sequence[str], cells: dict[str, str]
) -> str:
    """Quote the words that weigh most against an event, and name a column that weighs as much."""
    words = parse.sentences()[evidence.sentence_contributions.argmax()]
    if len(words) > _QUOTED_WORDS:
        so_far = np.append(0, evidence.contributions[words.start : words.stop].cumsum())
        first = int((so_far[_QUOTED_WORDS:] - so_far[:-_QUOTED_WORDS]).argmax())
        words = words[first : first + _QUOTED_WORDS]
    strongest = evidence.sentence_contributions.max()
    said = [f"The wording is like that of frauds: “{quote(parse, words)}”."] * int(strongest > 0)
    if parse.hidden:
        said.append(f"Its markup hides text from the reader: “{parse.hidden[:_QUOTED_HIDDEN]}”.")
    for name, amount in zip(columns, evidence.column_contributions, strict=True):
        if amount > max(strongest / 2, _WORTH_SAYING):
            said.append(f"Its {name} is {cells.get(name, '').strip()[:60] or 'missing'}.")
    return " ".join(said) or "No passage stands out, but little in it is like legitimate records."


def quote(parse: Parse, words: range) -> str:
    """Give some words as they were written."""
    start, end = parse.span(words[:_QUOTED_WORDS])
    cut = len(words) > _QUOTED_WORDS or end - start > _QUOTED_CHARACTERS
    return " ".join(parse.text[start : min(end, start + _QUOTED_CHARACTERS)].split()) + "…" * cut


def _count(number: Floats, thing: str) -> str:
    return f"{number:,.0f} {thing}{'s' * int(number != 1)}"
