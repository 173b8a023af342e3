"""From what the user said of a table, and its column names, to the role of each column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.clocks import CLOCK, at_clock
from fraudlang.io.reading.columns import as_names, find_column, listed_columns, match_column
from fraudlang.io.reading.formats import AmbiguousFormat, ColumnFormat, arrow_cells, filled_texts
from fraudlang.io.reading.numbers import matches
from fraudlang.models.tables.design import Roles
from fraudlang.models.transactions.layouts import BALANCES, recognise
from fraudlang.progress import log

TIME_UNITS = {"milliseconds": 1e-3, "seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400}
_MOST_COLUMNS = 2000
_SAMPLE = 1000
_OWN = "(?:(?:transaction|trans|txn|trx|tx|payment|order|purchase|event) ?)"
# For each role, patterns of a name's words, the best first.
_USUAL_NAMES = {
    "id": ("id", f"{_OWN}(?:id|num|no|number|ref|reference)", "(?:row|record) id|uuid"),
    "label": (r"(?:\w+ )?(?:fraud|chargeback)(?: flag| label| ind)?",),
    "time": (
        f"{_OWN}?(?:time ?stamp|date ?time|ts|dt)",
        f"{_OWN}?(?:date|(?:created|occurred|booked|paid)(?: at| on)?)",
        f"{_OWN}?(?:time|step|when)",
    ),
    "amount": (
        f"{_OWN}?(?:amount|amt)",
        r".*\b(?:amount|amt)\b.*",
        f"{_OWN}?(?:value|total|price)",
    ),
}
_CLOCK_NAME = f"{_OWN}?(?:time|time of day|hour|uhrzeit|zeit|heure|hora|ora|tijd)"
_WAYS_OUT = {
    "decimal": " Or give --decimal point or --decimal comma.",
    "day_first": " Or give --dates day-first or --dates month-first.",
}


@dataclass(frozen=True)
class Choices:
    """The options of `transactions train` and `compare` that say how to read the table."""

    label: str | None = None
    fraud: str | Sequence[str] = ()
    id: str | None = None
    time: str | None = None
    time_unit: str | None = None
    amount: str | None = None
    account: str | None = None
    weight: str | None = None
    entity: str | Sequence[str] = ()
    label_delay: float = 7
    train_from: str | None = None
    ignore: str | Sequence[str] = ()
    keep: str | Sequence[str] = ()
    category: str | Sequence[str] = ()
    balances: bool = False
    decimal: str | None = None  # "point" or "comma"
    dates: str | None = None  # "day-first" or "month-first"
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None

    def columns(self, option: str, table: pa.Table) -> tuple[str, ...]:
        """List the columns that an option names, as the table spells them."""
        given = as_names(getattr(self, option) or ())
        found = (find_column(table.column_names, option, name) for name in given)
        return tuple(dict.fromkeys(filter(None, found)))

    def format_of(self, table: pa.Table, name: str) -> ColumnFormat:
        if name in self.columns("category", table):
            return ColumnFormat(name, "category")
        try:
            return ColumnFormat.infer(
                name,
                table[name],
                decimal=self.decimal and {"point": ".", "comma": ","}[self.decimal],
                day_first=self.dates == "day-first" if self.dates else None,
            )
        except AmbiguousFormat as error:
            way_out = _WAYS_OUT.get(error.settled_by, f" Or give --ignore {name!r}.")
            raise FraudlangError(error.for_command + way_out) from None


def choose_roles(table: pa.Table, choices: Choices) -> tuple[Roles, dict[str, str]]:
    """Choose the columns' roles, and say which are left out whatever they hold, and why."""
    if not 0 <= choices.label_delay < np.inf:
        raise FraudlangError(f"--label-delay takes days from 0 up, not {choices.label_delay}.")
    names = table.column_names
    left_out = dict.fromkeys(choices.columns("ignore", table), "as asked")
    free = [name for name in names if name not in left_out]
    check_width(free)
    if layout := recognise(names):
        log.info("Recognised the columns of %s.", layout.name)
        kept = {*choices.columns("keep", table), *_present(names, BALANCES * choices.balances)}
        for name, why in layout.left_out:
            left_out |= dict.fromkeys(set(_present(free, [name])) - kept, why)

    def named(role: str) -> tuple[str, ...]:
        """Find a role's columns by its option, or else by the layout."""
        usual = getattr(layout, "entities" if role == "entity" else role, ())
        return choices.columns(role, table) or _present(free, as_names(usual))

    def usual(role: str, *kinds: str) -> str | None:
        fits = _usually_named(role, free)
        return next(
            (n for n in fits if not kinds or choices.format_of(table, n).kind in kinds), None
        )

    label = find_column(free, "label", *named("label")) or usual("label")
    if label is None:
        raise FraudlangError(
            "Cannot tell which column is the label. Name it with --label. "
            f"The columns are: {listed_columns(names)}."
        )
    time = next(iter(named("time")), None) or usual("time", "date", "number")
    time = time or _only_date(table, choices, [name for name in free if name != label])
    unit = choices.time_unit
    if layout and time == match_column(names, layout.time):
        unit = unit or layout.time_unit
    roles = Roles(
        label=label,
        fraud=as_names(choices.fraud),
        id=next(iter(named("id")), None) or usual_id(free),
        time=time,
        seconds_per_unit=_seconds_per_unit(table, choices, time, unit) if time else None,
        amount=next(iter(named("amount")), None) or usual("amount", "number"),
        weight=next(iter(named("weight")), None),
        entities=named("entity"),
        label_delay=choices.label_delay,
        account=next(iter(choices.columns("account", table)), None),
    )
    for role in ("time", "amount"):
        if not getattr(roles, role):
            _refuse_unread(table, choices, role, free)
    if time and (clock := _clock_of(table, choices, time, free)):
        roles = replace(roles, clock=clock)
    _check(roles, table, choices)
    return roles, {name: why for name, why in left_out.items() if name not in roles.entities}


def check_width(columns: Sequence[str]) -> None:
    if len(columns) > _MOST_COLUMNS:
        raise FraudlangError(
            f"The table has {len(columns):,} columns, and training takes at most "
            f"{_MOST_COLUMNS:,}. Save only those that you need, with one row for each transaction."
        )


def usual_id(columns: Sequence[str]) -> str | None:
    return next(_usually_named("id", columns), None)


def _usually_named(role: str, columns: Sequence[str]) -> Iterator[str]:
    for pattern in _USUAL_NAMES[role]:
        yield from (name for name in columns if re.fullmatch(pattern, words_of(name)))


def words_of(name: str) -> str:
    """`customerID` and `CUSTOMER_ID` are both `customer id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _present(columns: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, (match_column(columns, name) for name in names)))


def _only_date(table: pa.Table, choices: Choices, names: Sequence[str]) -> str | None:
    """Find the one column of dates that is always filled, unless it is about the customer."""
    found = []
    for name in names:
        if re.search(r"birth|\bdob\b|expir|open|sign ?up|regist|join|since", words_of(name)):
            continue
        column = choices.format_of(table, name)
        if column.kind == "date" and np.isnan(column.numbers(table[name])).mean() < 0.001:
            found.append(name)
    if len(found) > 1:
        raise FraudlangError(
            f"Several columns could be the time: {', '.join(map(repr, found))}. "
            f"Choose with --time, as in --time {found[0]!r}."
        )
    return found[0] if found else None


def _clock_of(table: pa.Table, choices: Choices, time: str, names: Sequence[str]) -> str | None:
    """Find the column that has the time of day for the dates in `time`."""
    if (dated := choices.format_of(table, time)).kind != "date":
        return None
    beside = table.column_names[table.column_names.index(time) + 1 :][:1]
    stem = words_of(time).replace("date", "time")
    for name in names:
        words = words_of(name)
        is_named = words == stem or re.fullmatch(_CLOCK_NAME, words)
        if name == time or not (is_named or (name in beside and "time" in words.split())):
            continue
        some = table.select([time, name]).slice(0, _SAMPLE)
        texts = filled_texts(arrow_cells(some[name])).drop_null()
        clocks, dates = ColumnFormat(name, "clock").numbers(some[name]), dated.numbers(some[time])
        is_clock = len(texts) and matches(texts, CLOCK).mean() >= 0.9
        # Dates with another time of day need none.
        clash = (dates % 86_400 > 0) & (np.abs(at_clock(dates, clocks) - dates) >= 60)
        if is_clock and np.count_nonzero(clocks >= 0) >= 0.9 * len(texts) and not clash.any():
            return name
    return None


def _refuse_unread(table: pa.Table, choices: Choices, role: str, names: Sequence[str]) -> None:
    """Refuse a column that is named as the amount or the time, but cannot be read as one."""
    for name in _usually_named(role, names):
        texts = filled_texts(arrow_cells(table[name].slice(0, _SAMPLE))).drop_null()
        if name in (*choices.columns("category", table), *choices.columns("keep", table)):
            continue
        varied = len(texts.unique()) > 24 and matches(texts, r"\d").mean() >= 0.9
        if varied and not (role == "time" and matches(texts, r"^\d\d?:\d\d").all()):
            form = ColumnFormat(name, "date" if role == "time" else "number")
            unread = texts.filter(form.unreadable(texts))
            raise FraudlangError(
                f"Cannot read column {name!r} as the {role}: it has values such as "
                f"{(unread if len(unread) else texts)[0].as_py()[:40]!r}. Write them as in "
                f"{'2024-12-31 23:59' if role == 'time' else '1234.5'}, or give --ignore {name!r}."
            )


def _seconds_per_unit(
    table: pa.Table, choices: Choices, time: str, unit: str | None
) -> float | None:
    column = choices.format_of(table, time)
    if column.kind == "category":
        raise FraudlangError(
            f"Column {time!r} for --time holds neither dates nor numbers. Write it as in "
            "2024-12-31 23:59:59."
        )
    if column.kind == "date":
        return 1
    if unit is not None:
        if unit not in TIME_UNITS:
            raise FraudlangError(f"--time-unit takes one of {', '.join(TIME_UNITS)}, not {unit!r}.")
        return TIME_UNITS[unit]
    for name, seconds in TIME_UNITS.items():
        if re.search(rf"\b{name}?\b", words_of(time)):
            return seconds
    # Unix time, between 1990 and 2096.
    typical = np.nanmedian(column.numbers(table[time]))
    return next((size for size in (1, 1e-3, 1e-6, 1e-9) if 6.3e8 < typical * size < 4e9), None)


def _check(roles: Roles, table: pa.Table, choices: Choices) -> None:
    taken = {"label": roles.label, "time": roles.time, "amount": roles.amount}
    options: dict[str, str] = {}
    for option, name in (
        *taken.items(),
        ("weight", roles.weight),
        *(("entity", e) for e in roles.entities),
    ):
        if name and options.setdefault(name, option) != option:
            raise FraudlangError(
                f"Column {name!r} cannot be both --{options[name]} and --{option}."
            )
    for option, name in (("amount", roles.amount), ("weight", roles.weight)):
        if name and choices.format_of(table, name).kind != "number":
            raise FraudlangError(f"Column {name!r} for --{option} does not hold numbers.")
    if not roles.time and (roles.entities or choices.train_from):
        option = "--entity" if roles.entities else "--train-from"
        raise FraudlangError(f"{option} needs to know when each row happened. Give --time COL.")
    if roles.entities and roles.seconds_per_unit is None:
        raise FraudlangError(
            f"--entity counts in days, and the unit of {roles.time!r} is not known. "
            f"Give --time-unit with one of: {', '.join(TIME_UNITS)}."
        )
    shown = {**taken, "time of day": roles.clock, "id": roles.id, "weight": roles.weight}
    listed = [f"{role}: {name!r}" for role, name in shown.items() if name]
    log.info("Columns: %s.", "; ".join(listed + [f"entity: {name!r}" for name in roles.entities]))
    if roles.time and roles.seconds_per_unit is None:
        log.info(
            "%r only orders the rows. To learn from its hour too, give --time-unit.", roles.time
        )
