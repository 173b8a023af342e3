"""Count each person's mail with the persons of interest that a training part knows."""

from collections.abc import Sequence

import numpy as np

from fraudlang.arrays import Booleans, Floats
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.correspondence.addresses import addresses_in
from fraudlang.io.reading.correspondence.mailbox import Mailbox
from fraudlang.io.reading.correspondence.traffic import Correspondents, Traffic
from fraudlang.io.reading.tables import Records
from fraudlang.models.tables.design import Design
from fraudlang.models.tables.values import Rows
from fraudlang.models.tables.windows import ratio


def read_traffic(mail: Records) -> Traffic:
    return Traffic.of(Mailbox.read(mail))


def address_column_of(design: Design) -> str | None:
    """Name the column of addresses, which only a model that counts mail has."""
    return next((each.name for each in design.formats if each.kind == "category"), None)


def addresses_of(design: Design, rows: Rows) -> list[tuple[str, ...]]:
    cells = rows.categories[str(address_column_of(design))].to_pylist()
    return list(map(addresses_in, cells))


def require_mail_of(people: Correspondents, addresses: Sequence[Sequence[str]]) -> None:
    if not people.owned.nnz:
        ours = next((person[0] for person in addresses if person), "")
        raise FraudlangError(
            f"Nobody in the table has mail in --mail. The table's addresses look like {ours!r}, "
            f"and the mail's like {people.traffic.addresses[0]!r}."
        )


def mail_values(people: Correspondents, suspects: Booleans) -> Floats:
    """Give the features `COUNTED` for each person. `suspects` marks addresses."""
    sent, received, both_ways = people.with_suspects(suspects)
    has_mail = people.sent + people.received > 0
    shares = ratio(sent, people.sent), ratio(received, people.received)
    return np.column_stack([*shares, np.where(has_mail, both_ways, np.nan)])
