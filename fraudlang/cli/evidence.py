"""Print the evidence behind a score. Users' text is never read as markup."""

import json
from dataclasses import asdict

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fraudlang.io.writing.terminal import printable
from fraudlang.language.preparing import OK
from fraudlang.models.text.explanation import Explanation, Sentence

_SHOWN_SENTENCES = 12
_SHOWN_DEPENDENCIES = 8
_SHOWN_CHARACTERS = 600


def print_json(explanation: Explanation) -> None:
    print(json.dumps(asdict(explanation)))


def print_explanation(explanation: Explanation) -> None:
    console = Console(highlight=False)
    verdict = "flagged" if explanation.flagged else "not flagged"
    threshold = f"(threshold {explanation.threshold:.3g})"
    console.print(f"[bold]Score {explanation.score:.3f}: {verdict}[/] {threshold}\n")
    if explanation.status != OK:
        console.print(f"Do not trust this score ({explanation.status}).\n")
    console.print(sentence_table(explanation))
    if explanation.passage:
        start, end = explanation.passage
        console.print(
            f"\nJudged by its worst passage, characters {start:,} to {end:,}, which is worse than "
            "the whole. Other words count for nothing."
        )
    if explanation.hidden:
        note = "\nIts markup hides text, which adds a little to every word's share: "
        console.print(Text(note + printable(explanation.hidden)))
    console.print()
    console.print(_dependency_table(explanation))


def sentence_table(explanation: Explanation) -> Table:
    """Tabulate the weightiest sentences in their order. Under `pooled`, they add up."""
    adds_up = explanation.method == "pooled"
    table = _table("log-odds" if adds_up else "fraud votes", "sentence")
    ranked = sorted(explanation.sentences, key=lambda sentence: -abs(sentence.contribution))
    strongest = max(sentence.contribution for sentence in ranked)
    for sentence in sorted(ranked[:_SHOWN_SENTENCES], key=lambda sentence: sentence.start):
        marked = sentence.contribution > 0 and sentence.contribution >= strongest / 2
        table.add_row(f"{sentence.contribution:+.3f}", _sentence_text(sentence, marked))
    if adds_up:
        if rest := ranked[_SHOWN_SENTENCES:]:
            rest_total = sum(sentence.contribution for sentence in rest)
            table.add_row(f"{rest_total:+.3f}", f"({len(rest):,} more sentences)", style="dim")
        for feature in explanation.features:
            value = "not given" if feature.value is None else repr(feature.value[:60])
            label = Text(printable(f"column {feature.column}: {value}"), "cyan")
            table.add_row(f"{feature.contribution:+.3f}", label)
        table.add_row(f"{explanation.bias:+.3f}", "(bias: where every event starts)", style="dim")
        total = explanation.bias + sum(sentence.contribution for sentence in ranked)
        total += sum(feature.contribution for feature in explanation.features)
        table.add_row(f"{total:+.3f}", "(total)", style="bold")
    return table


def _sentence_text(sentence: Sentence, marked: bool) -> Text:
    cut = "…" if len(sentence.text) > _SHOWN_CHARACTERS else ""
    text = Text(printable(sentence.text[:_SHOWN_CHARACTERS]).replace("\n", " ") + cut)
    if not marked:
        return text
    text.stylize("red")
    strongest = max(dependency.contribution for dependency in sentence.dependencies)
    for word in sentence.dependencies:
        if word.contribution >= strongest / 2:
            text.stylize("bold underline", word.start - sentence.start, word.end - sentence.start)
    return Text("» ") + text  # so that colour is not the only sign


def _dependency_table(explanation: Explanation) -> Table:
    table = _table("share", "relation", "head", "dependent")
    dependencies = [found for sentence in explanation.sentences for found in sentence.dependencies]
    for found in sorted(dependencies, key=lambda d: -abs(d.contribution))[:_SHOWN_DEPENDENCIES]:
        table.add_row(
            f"{found.contribution:+.3f}",
            found.relation,
            _word(found.head, found.head_pos),
            _word(found.dependent, found.dependent_pos),
        )
    return table


def _word(word: str | None, tag: str | None) -> Text:
    return Text.assemble(printable(word[:40]), (f" {tag}", "dim")) if word else Text()


def _table(figure: str, *names: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    table.add_column(figure, justify="right", no_wrap=True)
    for name in names:
        table.add_column(name, overflow="fold")
    return table
