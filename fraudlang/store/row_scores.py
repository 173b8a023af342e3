"""Store the scores of table rows: most in packs, and the others each in a row of `scores`."""

import json
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from fraudlang.arrays import Booleans, Floats, Hashes
from fraudlang.decisions.risk import Decisions
from fraudlang.io.reading.formats import texts_of
from fraudlang.models.tables.hashing import hash_texts
from fraudlang.models.tables.ids import Ids
from fraudlang.records import Batch, Scored
from fraudlang.store import row_packing
from fraudlang.store.copying import storable
from fraudlang.store.identity import LONGEST_ID, row_keys
from fraudlang.store.row_packing import PackIndex, PackIndexes, make_way, pack_rows
from fraudlang.store.row_packs import ScoredRows
from fraudlang.store.runs import Run
from fraudlang.store.scores import save_scores
from fraudlang.store.spot_checks import in_sample


def save_row_scores(
    connection: Connection,
    run: Run,
    batch: Batch,
    ids: Ids,
    contents: Hashes,
    scored: Scored,
    decisions: Decisions,
    accounts: pa.Array | None,
    moments: Floats | None,
    contacts: Mapping[int, list[str]],
    indexes: PackIndexes,
) -> None:
    """Store each row of a batch once. `contents` are the hashes of the rows' cells."""
    scores, output = scored.evidence, scored.output
    texts, own = stored_ids(ids), ids.own & run.source_is_known
    keys, has_own_id = row_keys(run, contents), bool(own.any())
    subjects = _subjects(connection, run, keys, ids, moments)
    rest = np.arange(len(keys))
    plain = np.zeros(len(keys), bool)
    if len(keys) >= row_packing.LEAST_PACKED:
        plain = _passed_by_score(connection, run, scores.scores, decisions)
        plain &= (own == has_own_id) & (subjects == keys).all(axis=1) & ~in_sample(keys)
        plain &= scores.bias == scores.bias[0]
        plain[list(contacts)] = False
        if accounts is not None:
            plain &= accounts.is_null().to_numpy(zero_copy_only=False)
    # Loads that pack must take turns, which pays only where most rows are packed.
    if 2 * plain.sum() > len(plain):
        evidence = scores.scores, moments, scores.contributions, scores.values
        rows = ScoredRows(texts, hash_texts(texts), contents, *evidence)
        index = indexes.setdefault(has_own_id, PackIndex())
        packed = pack_rows(connection, run, index, rows, plain, has_own_id, scores.bias[0])
        if not len(rest := np.flatnonzero(~packed)):
            return
        batch, output, decisions = batch.take(rest), output.take(rest), decisions.take(rest)
        texts, accounts = texts.take(rest), accounts and accounts.take(rest)
    else:
        make_way(connection, run, texts, None if has_own_id else contents)
    unscored = np.broadcast_to(~scores.scored[rest, None], (len(rest), len(scores.features)))
    explained = decisions.flagged.copy()
    explained[list(decisions.reasons)] = True
    columns = {
        "record_id": texts,
        "key": keys[rest],
        "subject": subjects[rest],
        "is_text": False,
        "has_own_id": own[rest],
        "account": accounts,
        "moment": None if moments is None else pa.array(moments[rest], from_pandas=True),
        "bias": scores.bias[rest],
        "contributions": np.ma.array(scores.contributions[rest], mask=unscored),
        "feature_values": np.ma.array(scores.values[rest], mask=unscored),
        "reasons": pc.if_else(explained, output["reasons"], None),
        "fields": _as_typed(batch, decisions.flagged),
        "contacts": list(map(contacts.get, rest.tolist())) if contacts else None,
    }
    save_scores(connection, run, output, decisions, columns)


def stored_ids(ids: Ids) -> pa.Array:
    """Give the ids as Postgres holds them."""
    texts = pc.utf8_slice_codeunits(ids.texts, 0, LONGEST_ID)
    has_nul = b"\0" in bytes(texts.buffers()[2] or b"")
    return pc.replace_substring(texts, "\0", storable("\0")) if has_nul else texts


def _passed_by_score(
    connection: Connection, run: Run, scores: Floats, decisions: Decisions
) -> Booleans:
    """Tell which rows passed, also by the store's threshold, with no say of a rule or a tie."""
    threshold = connection.exec_driver_sql(
        "select threshold from models where model_id = %s", (run.model_id,)
    ).scalar_one()
    passed = (scores <= threshold) & ~decisions.flagged & (decisions.risks == scores)
    passed[[*decisions.rulings, *decisions.terms, *decisions.reasons]] = False
    return passed if decisions.account_terms is None else passed & ~decisions.account_terms.any(1)


def _subjects(
    connection: Connection, run: Run, keys: np.ndarray, ids: Ids, moments: Floats | None
) -> np.ndarray:
    """A row with the id and time of a judged one is that row, however its cells are written now."""
    if moments is None or np.isnan(moments).all():
        return keys
    judged = connection.exec_driver_sql(
        "select record_id, moment, uuid_send(subject) from verdicts join sources using (source) "
        "where not is_text and moment between %s and %s "
        "and case when is_named then source else '' end = %s order by verdict_id",
        (float(np.nanmin(moments)), float(np.nanmax(moments)), run.scope),
    )
    if not (known := {(id, moment): subject for id, moment, subject in judged}):
        return keys
    subjects, rows = keys.copy(), np.flatnonzero(ids.own & np.isin(moments, [m for _, m in known]))
    for row, id in zip(rows.tolist(), stored_ids(ids.take(rows)).to_pylist(), strict=True):
        if subject := known.get((id, moments[row])):
            subjects[row] = np.frombuffer(subject, keys.dtype)
    return subjects


def _as_typed(batch: Batch, wanted: Booleans) -> pa.Array:
    chosen = batch.filter(wanted)
    names = [storable(name) for name in batch.column_names]
    cells = (map(storable, texts_of(column).to_pylist()) for column in chosen.columns)
    objects = [json.dumps(dict(zip(names, row, strict=True))) for row in zip(*cells, strict=True)]
    return pa.array(objects, pa.string()).take(pa.array(np.cumsum(wanted) - 1, mask=~wanted))
