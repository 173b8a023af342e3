"""Link a file of events: to known writers, or into campaigns."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.events import as_names, choose_columns, read_events
from fraudlang.io.reading.tables import open_table
from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.io.writing.tables import open_output
from fraudlang.jobs.linking.campaigns import group_into_campaigns
from fraudlang.jobs.linking.run import LinkRun, LinkSummary
from fraudlang.jobs.linking.writers import attribute, learn_writers, read_known
from fraudlang.language.parsing.parser import Parser
from fraudlang.linking import results
from fraudlang.linking.contacts import named_contacts
from fraudlang.linking.writers import FALSE_LINKS, check_settings
from fraudlang.progress import advance, log
from fraudlang.steps.requests import Input
from fraudlang.store.connection import open_store
from fraudlang.store.runs import begin_run, finish_run, last_source_of


def link(
    file: str | Path,
    output: str | Path | None = None,
    *,
    known: str | Path | None = None,
    author: str | None = None,
    topic_masked: bool = False,
    false_links: float | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    source: str | None = None,
    known_source: str | None = None,
    known_encoding: str | None = None,
    known_sheet: str | None = None,
    text: str | Sequence[str] = (),
    id: str | None = None,
    parser: str = "builtin",
    language: str = "en",
    stanza_models: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    demo: bool = False,
) -> LinkSummary:
    """Link and store every row of `file`, and write the links to `output` ("-" is stdout).

    The arguments are the options of `fraudlang link`.
    """
    of_known = (author, topic_masked, known_source, known_encoding, known_sheet)
    if known is None and (any(of_known) or false_links is not None):
        raise FraudlangError(
            "--author, --topic-masked, --false-links and the --known- options need --known FILE."
        )
    if known is not None and (ignore or keep):
        raise FraudlangError("--ignore and --keep are for campaigns: leave out --known.")
    if str(file) == str(known) == "-":
        raise FraudlangError("Only one of FILE and --known can be standard input.")
    false_links = FALSE_LINKS if false_links is None else false_links
    ignored, kept = named_contacts(as_names(ignore)), named_contacts(as_names(keep))
    chosen = Parser(parser, language, stanza_models)
    for path in filter(None, (file, known)):
        refuse_overwriting(path, output)
    with ExitStack() as stack:
        table = stack.enter_context(open_table(file, encoding=encoding, sheet=sheet))
        events = read_events(table, choose_columns(table, text=as_names(text), id=id))
        if known is not None:
            given = Input(known, id, known_encoding, known_sheet, as_names(text))
            known_events, authors = read_known(given, author)
            check_settings(list(filter(None, authors)), false_links)
        columns = results.CAMPAIGN_COLUMNS if known is None else results.WRITER_COLUMNS
        written = stack.enter_context(open_output(output, columns)) if output else None
        store = stack.enter_context(open_store(demo=demo))
        source = last_source_of(store, file) if source is None else source
        job = LinkRun(store, chosen, begin_run(store, "link", file, source), table)
        if known is None:
            rows = group_into_campaigns(job, events, ignored, kept)
        else:
            known_run = begin_run(store, "link known", known, known_source)
            settings = {"topic_masked": topic_masked, "false_links": false_links, "seed": seed}
            rows = attribute(
                job, events, learn_writers(job, known_run, known_events, authors, settings)
            )
        for some in stack.enter_context(closing(rows)):
            if written:
                written.write(some)
        finish_run(store, job.run, job.summary.rows, job.summary.parsed)
        advance("")
    summary = job.summary
    found = ", ".join(f"{count:,} {what}" for what, count in summary.verdicts.most_common())
    log.info(f"{summary.rows:,} events: {found or 'none'}. Stored as source {summary.source!r}.")
    log.info("A link is a lead, and no proof of identity.")
    return summary
