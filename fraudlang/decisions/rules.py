"""Rules that block, review or allow, and the records of a batch that they hit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from fraudlang.decisions.rule_cells import as_text, plain_cells, rows_by_value, spellings
from fraudlang.decisions.rule_words import FINDERS, Place, phrase_key
from fraudlang.io.reading.columns import match_column
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.parse import Parse

ACTIONS = ("block", "review", "allow")  # the strictest first
KINDS = ("phrase", "triple", "contact", "account", "campaign", "where")
_LONGEST_QUOTE, _LONGEST_DETAIL = 90, 200
_CONTACT_NAMES = {
    "email": "email address",
    "phone": "phone number",
    "account": "bank account",
    "site": "site",
    "link": "link",
    "wallet": "wallet",
}

Conditions = Mapping[str, Sequence[str]]  # by kind; contacts are in their plain form
# A rule needs one key from each of its clauses. A clause is a kind, or "=" and a column's name.
_Found = tuple[str, str, dict[int, str]]  # a clause, a key, and the detail for each row with it


class Rule(NamedTuple):
    name: str
    action: str
    conditions: Conditions


class Hit(NamedTuple):
    rule: str
    action: str
    detail: str  # such as: says “pay a small fee”


@dataclass
class Facts:
    """What rules may ask about a batch of `count` records."""

    count: int
    parses: Sequence[Parse | None] | None = None
    contacts: Mapping[int, Sequence[str]] = field(default_factory=dict)  # by row
    accounts: pa.Array | None = None
    campaigns: Mapping[int, int] = field(default_factory=dict)  # by row
    cells: Callable[[str], pa.Array | None] = field(default=lambda column: None)


class RuleSet:
    """Rules, indexed so that a batch is read once for all of them. Threads may share it."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self.rules = sorted(rules, key=lambda rule: (ACTIONS.index(rule.action), rule.name))
        clauses = [_clauses(rule.conditions) for rule in self.rules]
        self._clauses = list(map(list, clauses))
        self._askers: dict[str, dict[str, list[int]]] = {}  # rules by clause and key
        for number, needed in enumerate(clauses):
            for clause, keys in needed.items():
                for key in keys:
                    self._askers.setdefault(clause, {}).setdefault(key, []).append(number)
        self._finders = {
            kind: FINDERS[kind](keys) for kind, keys in self._askers.items() if kind in FINDERS
        }
        self._values = {
            clause: pa.array(list(keys), pa.string())
            for clause, keys in self._askers.items()
            if clause == "account" or clause.startswith("=")
        }

    def __len__(self) -> int:
        return len(self.rules)

    @property
    def name_campaigns(self) -> bool:
        return bool(self._askers.get("campaign"))

    def match(self, facts: Facts) -> dict[int, list[Hit]]:
        """Give the hits of each row that has any, the strictest first."""
        met: dict[int, dict[str, list[dict[int, str]]]] = defaultdict(lambda: defaultdict(list))
        for finder in (self._in_words, self._in_ties, self._in_cells):
            for clause, key, details in finder(facts):
                for number in self._askers[clause][key]:
                    met[number][clause].append(details)
        hits: dict[int, list[Hit]] = {}
        for number in sorted(met):
            if len(met[number]) == len(clauses := self._clauses[number]):
                name, action, _ = self.rules[number]
                for row, detail in _in_all([met[number][clause] for clause in clauses]):
                    hits.setdefault(row, []).append(Hit(name, action, detail))
        return hits

    def _in_words(self, facts: Facts) -> Iterator[_Found]:
        if not self._finders:
            return
        parses = {
            row: parse for row, parse in enumerate(facts.parses or ()) if parse and parse.words
        }
        if not parses:
            return
        rows, batch = list(parses), Dependencies(list(parses.values()))
        for kind, finder in self._finders.items():
            found: dict[str, dict[int, str]] = defaultdict(dict)
            for place in finder.find(batch):
                if (row := rows[batch.events[place.first]]) not in found[place.key]:
                    found[place.key][row] = f"says “{_quote(batch, place)}”"
            yield from ((kind, key, details) for key, details in found.items())

    def _in_ties(self, facts: Facts) -> Iterator[_Found]:
        if listed := self._askers.get("contact"):
            for row, contacts in facts.contacts.items():
                for contact in filter(listed.__contains__, contacts):
                    kind, _, value = contact.partition(" ")
                    name = _CONTACT_NAMES.get(kind, f"{kind} name")
                    yield "contact", contact, {row: f"gives the {name} {value}"}
        if listed := self._askers.get("campaign"):
            for row, campaign in facts.campaigns.items():
                if (key := str(campaign)) in listed:
                    detail = f"shares wording or contact details with others (campaign {key})"
                    yield "campaign", key, {row: detail}

    def _in_cells(self, facts: Facts) -> Iterator[_Found]:
        for clause, values in self._values.items():
            is_account = clause == "account"
            if (given := facts.accounts if is_account else facts.cells(clause[1:])) is None:
                continue
            cells = as_text(given)
            for key, rows in rows_by_value(cells if is_account else plain_cells(cells), values):
                # Each row is quoted from its own cell, never from another's spelling.
                written = cells.take(rows).dictionary_encode()
                details = [_about_cell(clause, cell) for cell in written.dictionary.to_pylist()]
                each = map(details.__getitem__, written.indices.to_numpy().tolist())
                yield clause, key, dict(zip(rows.tolist(), each, strict=True))


def _clauses(conditions: Conditions) -> dict[str, set[str]]:
    clauses: dict[str, set[str]] = defaultdict(set)
    for kind in KINDS:
        for value in map(str, conditions.get(kind, ())):
            if kind == "where":
                column, _, cell = value.partition("=")
                named = [clause[1:] for clause in clauses if clause.startswith("=")]
                clauses[f"={match_column(named, column) or column}"] |= spellings(cell)
            else:
                clauses[kind].add(phrase_key(value) if kind == "phrase" else value)
    return clauses


def _in_all(clauses: list[list[dict[int, str]]]) -> Iterator[tuple[int, str]]:
    """Give the rows that meet every clause in one of its ways, each with its details joined."""
    merged = [
        ways[0]
        if len(ways) == 1
        else {row: detail for way in ways[::-1] for row, detail in way.items()}
        for ways in clauses
    ]
    rows: Any = min(merged, key=len).keys()
    for details in merged:
        rows = details.keys() & rows
    for row in rows:
        joined = " and ".join(dict.fromkeys([details[row] for details in merged]))
        yield row, joined if len(joined) <= _LONGEST_DETAIL else f"{joined[: _LONGEST_DETAIL - 1]}…"


def _about_cell(clause: str, cell: str) -> str:
    if clause == "account":
        return f"comes from the account “{_shortened(cell)}”"
    column = clause[1:]
    return f"has “{_shortened(cell)}” as its {column}" if cell.strip() else f"has no {column}"


def _quote(batch: Dependencies, place: Place) -> str:
    event = int(batch.events[place.first])
    parse, offset = batch.parses[event], batch.event_starts[event]
    start, end = parse.starts[place.first - offset], parse.ends[place.last - offset]
    return _shortened(parse.text[start:end])


def _shortened(text: str) -> str:
    """Put a text on one line, and leave out its middle if it is long."""
    if len(text := " ".join(text.split())) <= _LONGEST_QUOTE:
        return text
    half = _LONGEST_QUOTE // 2
    return f"{text[:half].rsplit(' ', 1)[0]} … {text[-half:].split(' ', 1)[-1]}"
