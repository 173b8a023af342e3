"""Read the table of people, set aside what is no person, and mend the known errors."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Booleans, Floats, Integers
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import as_names, find_column, listed_columns, match_column
from fraudlang.io.reading.correspondence.suspects import address_column
from fraudlang.io.reading.correspondence.traffic import Correspondents
from fraudlang.io.reading.formats import ColumnFormat, texts_of
from fraudlang.io.reading.tables import Records, open_table
from fraudlang.models.enron.features import COLUMNS, COUNTED, PAY, TOTALS, features_for
from fraudlang.models.enron.mail import addresses_of, mail_values, read_traffic, require_mail_of
from fraudlang.models.tables.design import Design, Roles
from fraudlang.models.tables.values import Rows, feature_values, read_rows
from fraudlang.models.tables.verdicts import read_verdicts, require_both_classes
from fraudlang.progress import log

_NOT_PEOPLE = ("TOTAL", "THE TRAVEL AGENCY IN THE PARK")
# From the FindLaw table. The course's copy has these two rows shifted by a column.
_REPAIRS = {
    "BELFER ROBERT": {
        "deferred_income": -102500,
        "expenses": 3285,
        "director_fees": 102500,
        "total_payments": 3285,
        "restricted_stock": 44093,
        "restricted_stock_deferred": -44093,
    },
    "BHATNAGAR SANJAY": {
        "expenses": 137864,
        "total_payments": 137864,
        "exercised_stock_options": 15456290,
        "restricted_stock": 2604490,
        "restricted_stock_deferred": -2604490,
        "total_stock_value": 15456290,
    },
}
LEAK = (
    "The table's counts of mail were made knowing every person of interest, "
    "so the figures are better than a real case can give."
)
_ROUNDING = 10  # dollars, by which a total may differ from its parts


@dataclass(frozen=True)
class Choices:
    """The options of `enron train` and `compare` that say how to read the table."""

    label: str | None = None
    fraud: str | Sequence[str] = ()
    id: str | None = None
    drop: str | Sequence[str] = ()
    mail: Records | Literal[False] | None = None
    leaky_mail: bool = False
    missing: str = "zero"
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None

    @property
    def mailbox(self) -> Records | None:
        return None if self.mail is False else self.mail

    def __post_init__(self) -> None:
        if self.missing not in ("zero", "median"):
            raise FraudlangError(f"--missing takes zero or median, not {self.missing!r}.")
        if isinstance(self.mail, bool) and self.mail:
            raise FraudlangError("--mail takes a mailbox. The table's own counts are --leaky-mail.")
        if self.leaky_mail and self.mail is not None:
            raise FraudlangError("Give only one of --mail, --no-mail and --leaky-mail.")


class People(NamedTuple):
    """The labelled people, in order of name."""

    design: Design
    names: list[str]
    values: Floats  # of the features that the table holds
    poi: Booleans
    notes: list[str]
    addresses: list[tuple[str, ...]]  # none without a mailbox
    mail: Correspondents | None

    @classmethod
    def read(cls, file: Records, choices: Choices) -> Self:
        with open_table(
            file, encoding=choices.encoding, sheet=choices.sheet, header=choices.header
        ) as opened:
            table = opened.whole()
        design = _design(table, choices)
        names = names_in(table, design.roles.id)
        rows = read_rows(design, table)
        notes = check(rows, names)
        verdicts = read_verdicts(design.roles, table[design.roles.label], training=True)
        kept = verdicts >= 0
        kept[list(rows.problems)] = False
        for name in map(plain_name, as_names(choices.drop)):
            if name not in names:
                raise FraudlangError(f"--drop {name!r} names nobody. Names look like {names[0]!r}.")
            kept &= np.not_equal(names, name)
            notes.append(f"Dropped {name}, as asked.")
            log.info("%s", notes[-1])
        places = sorted(np.flatnonzero(kept), key=names.__getitem__)
        poi = verdicts[places] == 1
        require_both_classes(poi, "The table")
        values, addresses, mail = table_values(design, rows)[places], [], None
        if choices.mailbox is not None:
            addresses = list(map(addresses_of(design, rows).__getitem__, places))
            mail = read_traffic(choices.mailbox).of_people(addresses)
            require_mail_of(mail, addresses)
            found = np.count_nonzero(mail.sent + mail.received)
            notes.append(f"{found:,} of {len(places):,} people have mail.")
            log.info("%s", notes[-1])
        if choices.leaky_mail:
            notes.append(LEAK)
            log.warning("Warning: %s", LEAK)
        return cls(design, [names[place] for place in places], values, poi, notes, addresses, mail)

    def suspects(self, known: Integers) -> list[str]:
        """List the addresses of the persons of interest among these people."""
        return [each for person in known[self.poi[known]] for each in self.addresses[person]]

    def values_knowing(self, known: Integers) -> Floats:
        """Give everybody's features, for which only the labels of the people `known` are read."""
        if not self.mail:
            return self.values
        suspects = self.mail.traffic.marked(self.suspects(known))
        return np.hstack([self.values, mail_values(self.mail, suspects)])


def table_values(design: Design, rows: Rows) -> Floats:
    """Evaluate the features that need no mailbox. They come first."""
    features = tuple(feature for feature in design.features if feature not in COUNTED)
    return feature_values(replace(design, features=features), rows)


def name_column(columns: Sequence[str], asked: str | None, remembered: str | None = None) -> str:
    """Find the column of names. pandas writes them in a first column that has no header."""
    if asked:
        return find_column(columns, "id", asked) or asked
    usual = (remembered, "name", "person", "employee", "id", "index", "column_1", "Unnamed: 0")
    for name in filter(None, usual):
        if found := match_column(columns, name):
            return found
    raise FraudlangError(
        "Cannot tell which column holds the names. Name it with --id. "
        f"The columns are: {listed_columns(columns)}."
    )


def names_in(table: pa.Table, column: str | None) -> list[str]:
    return [plain_name(name) for name in texts_of(table[column]).to_pylist()]


def plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).upper().split())


def check(rows: Rows, names: Sequence[str]) -> list[str]:
    """Mend the rows, give a problem to each that is no person, and say what was done."""
    numbers, notes = rows.numbers, []
    empty = np.all([np.isnan(column) for column in numbers.values()], axis=0)
    unbalanced = np.zeros(rows.count, bool)
    for total, parts in TOTALS.items():
        if numbers.keys() >= {total, *parts}:
            added = np.nansum([numbers[part] for part in parts], axis=0)
            unbalanced |= np.abs(added - np.nan_to_num(numbers[total])) > _ROUNDING
    for place, name in enumerate(names):
        if name in _NOT_PEOPLE:
            rows.problems[place] = "not a person"
        elif empty[place]:
            rows.problems.setdefault(place, "every value is missing")
        if place in rows.problems:
            notes.append(f"Set aside {name}: {rows.problems[place]}.")
        elif unbalanced[place] and name in _REPAIRS:
            for column in numbers.keys() & {*PAY, *TOTALS}:
                numbers[column][place] = _REPAIRS[name].get(column, np.nan)
            notes.append(f"Repaired {name} from the FindLaw table: the totals did not add up.")
        elif unbalanced[place]:
            notes.append(f"The totals of {name} do not add up. The row is used as it is.")
    for note in notes[:20] + [f"And {len(notes) - 20:,} more."] * (len(notes) > 20):
        log.info("%s", note)
    return notes


def _design(table: pa.Table, choices: Choices) -> Design:
    columns = table.column_names
    found = {name: match for name in COLUMNS if (match := match_column(columns, name))}
    if len(found.keys() & set(PAY)) < 3:
        raise FraudlangError(
            f"This is not a table like Enron's, which has columns such as {', '.join(PAY[:4])}. "
            "For any other table, use `fraudlang transactions`."
        )
    label = find_column(columns, "label", choices.label or match_column(columns, "poi"))
    if label is None:
        raise FraudlangError("There is no column 'poi'. Name the column of verdicts with --label.")
    features = features_for(found, leaky_mail=choices.leaky_mail)
    formats = []
    for name in (feature.name for feature in features if feature.op == "value"):
        currency = ColumnFormat.infer(name, table[found[name]], decimal=".").currency
        formats.append(ColumnFormat(name, "number", "", currency))  # whole dollars, or counts
    if choices.mailbox is not None:
        if not (address := address_column(columns)):
            raise FraudlangError(
                "--mail needs each person's address, in a column 'email_address'. "
                f"The columns are: {listed_columns(columns)}."
            )
        formats.append(ColumnFormat(address, "category"))
        features += COUNTED
    roles = Roles(label, as_names(choices.fraud), name_column(columns, choices.id))
    return Design(roles, tuple(formats), features)
