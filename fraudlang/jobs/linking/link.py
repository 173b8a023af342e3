"""Link a file of events: to known writers, or into campaigns."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.columns import as_names, match_column
from fraudlang.io.reading.event_columns import choose_columns
from fraudlang.io.reading.events import read_events
from fraudlang.io.reading.input import Input
from fraudlang.io.reading.tables import Records
from fraudlang.io.writing.atomic import refuse_overwriting
from fraudlang.io.writing.tables import open_output
from fraudlang.jobs.linking.campaigns import group_into_campaigns
from fraudlang.jobs.linking.known_fraud import link_to_known_fraud, require_known_fraud
from fraudlang.jobs.linking.run import LinkRun, LinkSummary
from fraudlang.jobs.linking.writers import attribute, learn_writers, read_known
from fraudlang.language.parsing.parser import Parser
from fraudlang.linking import results
from fraudlang.linking.contacts import named_contacts
from fraudlang.linking.profiles import parser_for
from fraudlang.linking.writers import FALSE_LINKS, check_settings
from fraudlang.progress import advance, log
from fraudlang.store.connection import Store
from fraudlang.store.runs import begin_run, last_reading


def link(
    store: Store,
    records: Records,
    output: str | Path | None = None,
    *,
    known: Records | None = None,
    author: str | None = None,
    account: str | None = None,
    topic_masked: bool = False,
    false_links: float | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    source: str | None = None,
    known_source: str | None = None,
    known_encoding: str | None = None,
    known_sheet: str | None = None,
    known_header: bool | None = None,
    text: str | Sequence[str] = (),
    id: str | None = None,
    parser: str = "builtin",
    language: str = "en",
    stanza_models: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
) -> LinkSummary:
    """Link and store every row of `records`, and write the links to `output`."""
    by_style = known is not None or account is not None
    of_known = author, known_source, known_encoding, known_sheet, known_header is not None
    lacks_known = known is None and any(of_known)
    if lacks_known or (not by_style and (topic_masked or false_links is not None)):
        raise FraudlangError("--author and the other options for known writers need --known FILE.")
    if by_style and (ignore or keep):
        raise FraudlangError(
            "--ignore and --keep are for campaigns: leave out --known and --account."
        )
    given = Input(records, text, id, account, encoding=encoding, sheet=sheet, header=header)
    known_input = (
        None
        if known is None
        else Input(known, text, id, None, None, known_encoding, known_sheet, known_header)
    )
    if known_input and str(given.path) == str(known_input.path) == "-":
        raise FraudlangError("Only one of FILE and --known can be standard input.")
    false_links = FALSE_LINKS if false_links is None else false_links
    ignored, kept = named_contacts(as_names(ignore)), named_contacts(as_names(keep))
    chosen = Parser(parser, language, stanza_models)
    for each in filter(None, (given, known_input)):
        refuse_overwriting(each.path, output)
    with ExitStack() as stack:
        table = stack.enter_context(given.open())
        # As the file was read when it was scored, or each event would be stored a second time.
        source, before = last_reading(store, given.path, source)
        if before and not all(match_column(table.columns, name) for name in before.text):
            before = None
        read_as = choose_columns(table, given.asked, before)
        events = read_events(table, read_as)
        if known_input:
            known_events, authors = read_known(known_input, author)
            check_settings(list(filter(None, authors)), false_links)
        elif by_style:
            require_known_fraud(store, false_links)
        columns = results.WRITER_COLUMNS if by_style else results.CAMPAIGN_COLUMNS
        written = None
        if output:
            written = stack.enter_context(open_output(output, columns, private=True))
        source = source if given.path else source or "records"
        run = begin_run(store, "link", given.path, source, asdict(read_as))
        job = LinkRun(parser_for(topic_masked, chosen) if known_input else chosen, run, table)
        settings = {"topic_masked": topic_masked, "false_links": false_links, "seed": seed}
        if not by_style:
            rows = group_into_campaigns(job, events, ignored, kept)
        elif not known_input:
            rows = link_to_known_fraud(job, events, settings)
        else:
            known_run = begin_run(
                store,
                "link known",
                known_input.path,
                known_source if known_input.path else known_source or "known",
            )
            writers = learn_writers(job, known_run, known_events, authors, settings)
            rows = attribute(job, events, writers, by_account=bool(account))
        for some in stack.enter_context(closing(rows)):
            if written:
                (written.write if by_style else written.write_batch)(some)
        run.finish(job.summary.rows, job.summary.parsed)
        advance("")
    summary = job.summary
    found = ", ".join(f"{count:,} {what}" for what, count in summary.verdicts.most_common())
    log.info(f"{summary.rows:,} events: {found or 'none'}. Stored as source {summary.source!r}.")
    log.info("A link is a lead, and no proof of identity.")
    return summary
