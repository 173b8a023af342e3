"""Warn of a column that is read as categories, although it nearly looks like numbers or dates."""

from fraudlang.io.reading import dates, numbers
from fraudlang.io.reading.formats import Cells, arrow_cells, filled_texts
from fraudlang.progress import log

_SAMPLE = 2000
_FEWEST_VALUES = 10  # fewer are learned as well from categories
_WORD = r"\pL{3,10}\.?"
_DAY, _YEAR, _BETWEEN = r"[0-3]?\d", r"(?:19|20)\d\d", r"(?:[^\pL\d]|\pL\pL?\b|[年月日]){1,5}"
_ANY_DATE = (
    rf"^\D{{0,12}}(?:{_DAY}{_BETWEEN}(?:{_DAY}|{_WORD}){_BETWEEN}{_YEAR}|{_DAY}{_WORD}{_YEAR}"
    rf"|{_YEAR}{_BETWEEN}(?:{_DAY}|{_WORD}){_BETWEEN}{_DAY})(?:\D.{{0,30}})?$"
)
_ANY_AMOUNT = r"^\D{0,8}\d(?:[\d.,' ]*[.,]\d\d?\D{0,12}|[\d.,]* [^\d ]{1,8})$"
_EXAMPLES = {"dates": "2024-12-31 23:59", "numbers": "1234.5"}


def warn_of_near_miss(name: str, values: Cells) -> None:
    """Name a column of categories in which most cells have the shape of a number or a date."""
    cells = arrow_cells(values)
    texts = filled_texts(cells[:: len(cells) // _SAMPLE + 1]).drop_null()
    for kind, readable, shape in (
        ("dates", dates.looks_like_date(texts, name), _ANY_DATE),
        ("numbers", numbers.looks_like_number(texts), _ANY_AMOUNT),
    ):
        alike = readable | numbers.matches(texts, shape)
        # Cells that can all be read are categories on purpose: they are codes, such as 0042.
        if len(texts.filter(alike).unique()) < _FEWEST_VALUES or readable.all():
            continue
        if alike.mean() >= 0.5:
            unread = texts.filter(alike & ~readable if (alike & ~readable).any() else ~readable)
            log.warning(
                "%s",
                f"Warning: column {name!r} looks like {kind}, but is read as categories, since it "
                f"has values such as {unread[0].as_py()[:40]!r}. If it holds {kind}, write them "
                f"as in {_EXAMPLES[kind]}.",
            )
            return
