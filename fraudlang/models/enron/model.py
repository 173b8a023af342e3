"""A trained Enron model. It scores a person from training with models that never saw them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from fraudlang.arrays import Booleans, Floats, Hashes
from fraudlang.errors import FraudlangError
from fraudlang.io.reading.correspondence.traffic import Traffic
from fraudlang.io.reading.formats import texts_of
from fraudlang.io.reading.tables import Records
from fraudlang.models.enron.mail import addresses_of, mail_values, read_traffic
from fraudlang.models.enron.people import check, name_column, plain_name, table_values
from fraudlang.models.folder import SavedModel
from fraudlang.models.tables.hashing import hash_texts
from fraudlang.models.tables.model import TableModel
from fraudlang.models.tables.scorer import Scorer
from fraudlang.models.tables.scores import Scores
from fraudlang.models.tables.values import Rows, read_rows
from fraudlang.progress import log


class Suspects(NamedTuple):
    """The persons of interest whose mail a model counts."""

    addresses: Hashes
    known: Booleans  # addresses by scorers, the one of all the people first


@dataclass(frozen=True, eq=False, repr=False)
class EnronModel(TableModel):
    kind = "enron"

    people: Hashes  # the names of those it was trained on
    fold_scorers: tuple[Scorer, ...]
    unseen: Booleans  # people by fold scorers
    suspects: Suspects | None = None
    traffic: Traffic | None = None  # of the mail to score with, which is never saved

    def with_mail(self, mail: Records | None) -> Self:
        """Give the model that scores people by this mailbox."""
        if self.suspects is None and mail is not None:
            raise FraudlangError("This model was trained without --mail. Leave it out, or retrain.")
        if mail is not None:
            return replace(self, traffic=read_traffic(mail), saved_as=self._name_to_keep)
        if self.suspects and not self.traffic:
            raise FraudlangError("This model counts mail. Give the mailbox with --mail MAIL.")
        return self

    def score(self, batch: Records, id: str | None = None, mail: Records | None = None) -> Scores:
        """Score an Arrow table, a DataFrame or a list of dicts."""
        model, table = self.with_mail(mail)._settled(batch)
        names = texts_of(table[self.id_column(table.column_names, id)])
        return model.predict(read_rows(model.design, table), names, None)

    def id_column(self, columns: Sequence[str], asked: str | None) -> str:
        return name_column(columns, asked, self.design.roles.id)

    def predict(self, rows: Rows, ids: pa.Array, history: Floats | None) -> Scores:
        """Score people.

        One from training gets the mean evidence of the folds that held them out.
        """
        names = list(map(plain_name, ids.to_pylist()))
        check(rows, names)
        places = {key: place for place, key in enumerate(self.people.tolist())}
        shares = np.zeros((len(names), 1 + len(self.fold_scorers)))
        for row, key in enumerate(name_keys(names).tolist()):
            if key in places:
                shares[row, 1:] = self.unseen[places[key]] / self.unseen[places[key]].sum()
            else:
                shares[row, 0] = 1
        scorers = (self.scorer, *self.fold_scorers)
        seen = self._values_by_scorer(rows)
        contributions = np.zeros(seen[0].shape)
        for scorer, values, share in zip(scorers, seen, shares.T, strict=True):
            contributions[share > 0] += share[share > 0, None] * scorer.contributions(
                values[share > 0]
            )
        bias = shares @ [scorer.bias for scorer in scorers] + self.decision.shift
        return Scores(
            self.design.features,
            np.einsum("srf,rs->rf", seen, shares).round(12) if self.suspects else seen[0],
            contributions,
            bias,
            self.decision.threshold,
            rows.problems,
        )

    def _values_by_scorer(self, rows: Rows) -> list[Floats]:
        """Evaluate the features for each scorer, with the suspects that it was trained on."""
        values = table_values(self.design, rows)
        if not self.suspects:
            return [values] * (1 + len(self.fold_scorers))
        traffic = self.with_mail(None).traffic
        assert traffic
        people, keys = (
            traffic.of_people(addresses_of(self.design, rows)),
            name_keys(traffic.addresses),
        )
        addresses, known = self.suspects
        if not people.owned.nnz:
            log.warning("Warning: none of these people has mail in the mailbox.")
        elif not np.isin(addresses, keys).any():
            log.warning("Warning: the mailbox has none of the model's persons of interest.")
        return [
            np.hstack([values, mail_values(people, np.isin(keys, addresses[is_known]))])
            for is_known in known.T
        ]

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = super().arrays() | {"people": self.people, "unseen": self.unseen}
        if self.suspects:
            arrays |= {f"suspects.{name}": array for name, array in self.suspects._asdict().items()}
        for fold, scorer in enumerate(self.fold_scorers):
            arrays |= scorer.arrays(f"fold{fold}")
        return arrays

    @classmethod
    def _own_fields(cls, saved: SavedModel) -> dict[str, Any]:
        arrays = saved.arrays
        folds = range(arrays["unseen"].shape[1])
        scorers = tuple(Scorer.from_arrays(arrays, f"fold{fold}") for fold in folds)
        fields: dict[str, Any] = {
            "people": arrays["people"],
            "fold_scorers": scorers,
            "unseen": arrays["unseen"],
        }
        if "suspects.known" in arrays:
            fields["suspects"] = Suspects(
                *(arrays[f"suspects.{name}"] for name in Suspects._fields)
            )
        return super()._own_fields(saved) | fields


def name_keys(names: Sequence[str]) -> Hashes:
    return hash_texts(pa.array(names, pa.string()))
