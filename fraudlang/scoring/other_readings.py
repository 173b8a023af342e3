"""Look for ties and rule hits in each reading of a page, and not only in the one that is kept.

Otherwise, white letters that raise a score a little would hide the page from both.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from fraudlang.decisions.risk import Finding
from fraudlang.decisions.rules import ACTIONS, Facts, Hit, RuleSet
from fraudlang.decisions.ties import Probe
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.marks import Marks, marks_of
from fraudlang.records import Event

type Layer = dict[int, tuple[Parse, Marks]]  # one further reading of some rows
type Ties = dict[int, list[Finding]]


def layers_of(events: Sequence[Event], others: Mapping[int, Sequence[Parse]]) -> Iterator[Layer]:
    for depth in range(max(map(len, others.values()), default=0)):
        parses = {row: own[depth] for row, own in others.items() if depth < len(own)}
        marks = marks_of(list(parses.values()), [events[row].fields for row in parses])
        yield {row: (parses[row], own) for row, own in zip(parses, marks, strict=True)}


def strongest_ties(
    find: Callable[[dict[int, Probe]], Ties], probes: dict[int, Probe], layers: Sequence[Layer]
) -> Ties:
    """Find each row's ties, in the reading whose first tie raises its risk the most."""
    ties = find(probes)
    for layer in layers:
        reread = {
            row: probes[row]._replace(parse=parse, marks=marks)
            for row, (parse, marks) in layer.items()
            if row in probes
        }
        for row, found in find(reread).items():
            ties[row] = max(ties.get(row, found), found, key=lambda own: own[0].bound or 0)
    return ties


def strictest_hits(rules: RuleSet, facts: Facts, layers: Sequence[Layer]) -> dict[int, list[Hit]]:
    """Match rules on every reading. One that allows must hit all; any other needs only one."""
    hits = rules.match(facts)
    for layer in layers:
        parses = [layer[row][0] if row in layer else None for row in range(facts.count)]
        contacts = {row: marks.contacts for row, (_, marks) in layer.items()}
        matched = rules.match(replace(facts, parses=parses, contacts=contacts))
        for row in layer:
            old, new = ({own.rule: own for own in side.pop(row, ())} for side in (hits, matched))
            kept = [
                own
                for name, own in (new | old).items()
                if own.action != "allow" or (name in old and name in new)
            ]
            if kept:
                hits[row] = sorted(kept, key=lambda own: (ACTIONS.index(own.action), own.rule))
    return hits
