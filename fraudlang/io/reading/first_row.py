"""Tell a header from a first row of data, by how its cells compare with those below."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from fraudlang.io.reading.columns import usual_roles
from fraudlang.io.reading.labels import is_usual_verdict, means_no_verdict

type Rows = Sequence[Sequence[str]]

_NUMBER = re.compile(r"[-+(]?\W? ?\d[\d\s.,']*(?:e[-+]?\d+)? ?(?:\W|[cd]r)?", re.I)
_DATE = re.compile(
    r"\d{1,4}[-/. ](?:\d\d?|[a-z]{3})[-/. ]\d{2,4}(?:[t, ].{0,24})?|\d\d?:\d\d.{0,9}", re.I
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_ADDRESS = re.compile(r"\w@[\w-]+\.\w|https?://|www\.")
_NAME = re.compile(r"[^\W\d][\w .:()/-]*")
_NAMING_WORDS = re.compile(
    r"(?<![a-z])(?:text[eo]?|message|description|comment|content|body|review|subject|title|note|"
    r"name|id|key|number|account|e?mail|sms|mensaje|nachricht)s?(?![a-z])"
)


def is_data(row: Sequence[str], below: Rows) -> bool:
    """Whether a row that stands where the header should is plainly one of the rows `below`."""
    if len(row) == 1:
        return not _is_lone_name(row[0].strip())
    votes = _votes(row, below)
    return votes["data"] > votes["name"] or (votes["either"] > 0 and not votes["name"])


def is_names(row: Sequence[str], below: Rows) -> bool:
    """Whether a row plainly names the columns `below`."""
    votes = _votes(row, below)
    return votes["name"] > votes["data"]


def is_usual_name(cell: str) -> bool:
    """Whether a cell is a name such as `text`, `email` or `account_id`, and could be no message."""
    name = cell.strip().lower()
    if usual_roles([name]) or _NAMING_WORDS.fullmatch(name):
        return True
    return bool(re.fullmatch(r"(?:e-?mail )?address(?:es)?|\w+_\w+", name))


def has_typed_column(rows: Rows) -> bool:
    """Whether a column holds numbers, dates or verdicts, as pieces of sentences would not."""
    return any(_kind_of_column(cells) for cells in _columns(rows, len(rows[0])))


def is_prose(cells: Sequence[str]) -> bool:
    """Whether a column holds running text, and not names, dates or a few fixed phrases."""
    filled = [cell for cell in cells if cell.strip()]
    return (
        len(set(filled)) > len(filled) / 4
        and sum(_words(cell) >= 4 and not _kind(cell) for cell in filled) > len(filled) / 3
    )


def _votes(row: Sequence[str], below: Rows) -> Counter[str | None]:
    cells = [cell.strip() for cell in row]
    counting = list(map(str, range(len(cells))))
    if cells in (counting, ["", *counting[:-1]]):  # what pandas writes for unnamed columns
        return Counter(["name"])
    others = [each for each in below if each != row]  # joined files repeat their header
    return Counter(map(_vote, cells, _columns(others, len(cells))))


def _vote(cell: str, column: list[str]) -> str | None:
    """Say whether a cell looks like a "name", like "data" or like "either", above this column."""
    if means_no_verdict(cell):
        return None
    kind, usual = _kind(cell), _kind_of_column(column)
    if _YEAR.fullmatch(cell) and not any(len(other) >= 4 for other in column):
        return None
    if cell.isdigit() and len(cell) <= 4:  # a count may name a column
        return "either"
    if cell.casefold() in map(str.casefold, column) or (kind and kind == usual):
        return "data"
    if kind in ("date", "number") and not column:
        return "data"
    if usual_roles([cell]) or (usual and not kind):
        return "name"
    shape = _shape(cell)
    is_code = re.search(r"\d\d", cell) and _most(column, lambda other: _shape(other) == shape)
    is_sentence = _words(cell) >= 7 or (_words(cell) >= 3 and cell[-1] in ".!。")
    if is_code or is_sentence or _ADDRESS.search(cell[:500]):
        return "data"
    return "either" if _words(cell) >= 4 and not _NAMING_WORDS.search(cell.lower()) else None


def _is_lone_name(cell: str) -> bool:
    if usual_roles([cell]):
        return True
    if len(cell) > 40 or not _NAME.fullmatch(cell) or re.search(r"\d{3}|\.$|://", cell):
        return False
    return _words(cell) == 1 or (_words(cell) <= 3 and bool(_NAMING_WORDS.search(cell.lower())))


def _columns(rows: Rows, width: int) -> list[list[str]]:
    """List the filled cells of each column."""
    columns: list[list[str]] = [[] for _ in range(width)]
    for row in rows:
        for column, cell in zip(columns, row, strict=False):
            if not means_no_verdict(cell):
                column.append(cell.strip())
    return columns


def _kind(cell: str) -> str | None:
    if len(cell) > 40:
        return None
    if _DATE.fullmatch(cell):
        return "date"
    if _NUMBER.fullmatch(cell):
        return "number"
    if cell.lower() in ("true", "false", "yes", "no", "t", "f", "y", "n"):
        return "switch"  # under which `spam` is a name
    return "verdict" if is_usual_verdict(cell) else None


def _kind_of_column(cells: list[str]) -> str | None:
    kind, count = Counter(map(_kind, cells)).most_common(1)[0] if cells else (None, 0)
    return kind if count >= 0.8 * len(cells) else None


def _most(cells: list[str], test: Callable[[str], bool]) -> bool:
    return sum(map(test, cells)) > len(cells) / 2


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell[:100])


def _words(cell: str) -> int:
    """Count words, of which scripts without spaces have one to about three characters."""
    start = cell[:200]
    return len(start.split()) + len(re.findall("[\u0e00-\u0eff\u3040-\u9fff]", start)) // 3
