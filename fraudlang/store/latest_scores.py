"""A query for a model's latest scores, for the pages that must not read them all."""

# Flagged rows are never packed. So both kinds are cut off at one place in one order, or else the
# latest scores would hold too many of either.
_LATEST = """
    select own.* from (values (1)) one left join (
        select last_run, scored_at, first_id from (
            select *, sum(row_count) over (order by last_run desc, scored_at desc, last_id desc)
            from score_packs where model_id = {model}
        ) packs where sum >= %(latest)s limit 1
    ) cut on true, lateral (
        (
            select {columns}, scored_at, false as is_packed from record_score_history
            where model_id = {model} and last_run >= coalesce(cut.last_run, 0) and coalesce(
                (last_run, scored_at, id) >= (cut.last_run, cut.scored_at, cut.first_id), true
            )
            order by last_run desc limit %(latest)s
        ) union all
        select {columns}, scored_at, true from packed_score_history
        where model_id = {model} and last_run >= coalesce(cut.last_run, 0) and coalesce(
            (last_run, scored_at, last_id) >= (cut.last_run, cut.scored_at, cut.first_id), true
        )
    ) own
    order by own.last_run desc, own.scored_at desc, id desc limit %(latest)s
"""


def latest_scores(model: str, columns: str) -> str:
    """Write a query for the latest `%(latest)s` scores of the model whose number `model` gives.

    `columns` are of `record_score_history`, and include `id` and `last_run`.
    """
    return _LATEST.format(model=model, columns=columns)
