"""Read labels as fraudulent, legitimate or unlabelled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

from fraudlang.errors import FraudlangError

_FRAUD = "1|true|t|yes|y|fraud|fraudulent|spam|scam|phishing|deceptive|fake"
_LEGITIMATE = "0|false|f|no|n|legit|legitimate|ham|truthful|genuine|real|ok|fine|normal|benign|safe"
_NEGATED = re.compile(r"no[nt]?[ _-]?(fraud|fraudulent|spam|scam|phishing|deceptive|fake)")
_NO_VERDICT = (
    r"|na|n/a|#n/a|<na>|nan|null|\n|none|?|-|unknown|pending|unlabelled|unlabeled|unreviewed|tbd"
)
_MEANINGS: dict[str, bool | None] = {
    **dict.fromkeys(_FRAUD.split("|"), True),
    **dict.fromkeys(_LEGITIMATE.split("|"), False),
    **dict.fromkeys(_NO_VERDICT.split("|"), None),
}
_SUSPICIOUS_WORD = re.compile("fraud(?:ster)?|scam|phish|smish|vish|fake|spam")
_FILE_IN_FOLDER = re.compile(r".*/([^/]+\.[a-z]{3,4})")


def read_labels(
    values: Sequence[str],
    fraud: Sequence[str] = (),
    *,
    column: str = "label",
    repeats: Sequence[int] | None = None,
    must_match: bool = True,
) -> list[bool | None]:
    """Read each value as True for fraud, False for legitimate or None for no verdict.

    With `fraud`, values that match one of its glob patterns are fraud and other verdicts are
    legitimate. Without it, every value must be a usual one. A large column can be given as its
    distinct values and their `repeats`. A day's file may hold no fraud: turn off `must_match`.
    """
    typed = Counter(values) if repeats is None else dict(zip(values, repeats, strict=True))
    spellings = {value: _normalise(value) for value in typed}
    counts: Counter[str] = Counter()
    for value, count in typed.items():
        counts[spellings[value]] += count
    if fraud:
        meanings = _by_pattern(counts, fraud, column, must_match)
    else:
        meanings = _by_usual_meaning(counts, column)
    return [meanings[spellings[value]] for value in values]


def is_usual_verdict(cell: str) -> bool:
    return len(cell) < 40 and _usual_meaning(_normalise(cell)) is not None


def means_no_verdict(cell: str) -> bool:
    return _is_no_verdict(cell.strip().lower())


def _usual_meaning(value: str) -> bool | None:
    return False if _NEGATED.fullmatch(value) else _MEANINGS.get(value)


def _normalise(value: str) -> str:
    value = " ".join(unicodedata.normalize("NFKC", value).split()).strip("\"' ").casefold()
    whole_number = re.fullmatch(r"(-?\d+)(?:[.,]0+)?(?:e[-+]?0+)?", value)
    return whole_number[1] if whole_number else value


def _by_usual_meaning(counts: Counter[str], column: str) -> dict[str, bool | None]:
    unknown = [
        value for value in counts if value not in _MEANINGS and not _NEGATED.fullmatch(value)
    ]
    if unknown:
        raise FraudlangError(
            f"Cannot tell which values of column {column!r} mean fraud. "
            f"It holds: {_listed(counts)}. {_advice(counts)}"
        )
    return {value: _MEANINGS.get(value, False) for value in counts}


def _by_pattern(
    counts: Counter[str], patterns: Sequence[str], column: str, must_match: bool
) -> dict[str, bool | None]:
    meanings: dict[str, bool | None] = {
        value: None if _is_no_verdict(value) else False for value in counts
    }
    for pattern in patterns:
        glob = _normalise(pattern)
        # A wildcard never turns "pending" into fraud, but naming it does.
        matches = [
            value
            for value in counts
            if value and (value == glob or (_fits(value, glob) and not _is_no_verdict(value)))
        ]
        if must_match and not matches:
            raise FraudlangError(
                f"--fraud {pattern!r} matches no value of column {column!r}. "
                f"It holds: {_listed(counts)}."
            )
        meanings.update(dict.fromkeys(matches, True))
    return meanings


def _fits(value: str, glob: str) -> bool:
    """Match a value against a glob. A file's path also matches by its name alone."""
    path = _FILE_IN_FOLDER.fullmatch(value)
    return fnmatchcase(value, glob) or bool(path and fnmatchcase(path[1], glob))


def _is_no_verdict(value: str) -> bool:
    return _MEANINGS.get(value, False) is None


def _advice(counts: Counter[str]) -> str:
    """Say what to type, and name each verdict that this would make legitimate on a guess."""
    verdicts = [value for value, _ in counts.most_common() if not _is_no_verdict(value)]
    patterns = [f"{word[0]}*" for value in verdicts if (word := _SUSPICIOUS_WORD.match(value))]
    if "fraudster*" in patterns:  # such data keeps its spammers apart
        patterns = ["fraudster*"]
    named = [value for value in verdicts if _MEANINGS.get(value)]
    patterns += [value for value in named if not _SUSPICIOUS_WORD.match(value)]
    doubtful = [
        value
        for value in verdicts
        if _usual_meaning(value) is None and not any(_fits(value, glob) for glob in patterns)
    ]
    if not patterns:  # failing a telling word, fraud is usually the rarest verdict
        patterns = [doubtful.pop()[:40]]
    options = " ".join(f"--fraud {pattern!r}" for pattern in dict.fromkeys(patterns))
    advice = f"Name them, as in {options}; every other verdict then counts as legitimate"
    if not 0 < len(doubtful) <= 10:
        return f"{advice}."
    listed = ", ".join(repr(value[:40]) for value in doubtful)
    return f"{advice}, so repeat the option for any of these that is fraud: {listed}."


def _listed(counts: Counter[str], most: int = 20) -> str:
    shown = [f"{value[:40]!r} ({count:,})" for value, count in counts.most_common(most)]
    more = f" and {len(counts) - most:,} more values (is --label right?)"
    return ", ".join(shown) + (more if len(counts) > most else "")
