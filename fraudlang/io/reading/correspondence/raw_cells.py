"""Read the headers of a table that has a raw mail in each row."""

import re
from collections.abc import Sequence

from fraudlang.io.reading.mail.headers import is_mail
from fraudlang.io.reading.mail.message import read_decoded_mail
from fraudlang.io.reading.tables import Table

_HEADERS = ("sender", "to", "cc", "reply_to", "return_path", "date", "subject")
_BLANK_LINE = re.compile(r"\n\r?\n")


def raw_mail_column(table: Table) -> str | None:
    rows = table.first_rows()
    mails = {name: sum(is_mail(row[name]) for row in rows) for name in table.columns}
    return next((name for name, count in mails.items() if count > len(rows) / 2), None)


def header_cells(raws: Sequence[str | None]) -> dict[str, list[str]]:
    """Give a column for each header. Each row counts as a folder, so that copies are joined."""
    heads = (_BLANK_LINE.split((raw or "").lstrip(), maxsplit=1)[0] for raw in raws)
    mails = [read_decoded_mail(head) for head in heads]
    cells = {name: [getattr(mail, name) for mail in mails] for name in _HEADERS}
    return cells | {"folder": list(map(str, range(len(mails))))}
