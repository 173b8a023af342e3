"""The models that the store knows, with their thresholds and the sources that they have seen."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.thresholds import Decision
from fraudlang.models.model import Model
from fraudlang.store.copying import storable, storable_json
from fraudlang.store.queue import requeue_models

# Under model format 1, each threshold gave one fit another name. The figures give them away.
_SAME_FIT = """
    model = %(model)s or not settings ? 'fingerprint'
        and settings -> 'validation' = nullif(%(settings)s::jsonb -> 'validation', 'null')
        and settings #> '{decision,base_rate}' = %(settings)s::jsonb #> '{decision,base_rate}'
"""
# Nor did a folder keep the model that was replaced, which the new one was compared with.
_RELATIVES = f"""
    with recursive related as (
        select model, settings from models
        where model = any(%(versions)s) or {_SAME_FIT} or not settings ? 'fingerprint'
            and model = %(settings)s::jsonb #>> '{{training,comparison,model}}'
        union
        select m.model, m.settings from related r join models m
            on m.model = r.settings #>> '{{training,comparison,model}}'
                or m.settings -> 'validation' = nullif(r.settings -> 'validation', 'null')
        where not m.settings ? 'fingerprint'
    )
    select model from related
"""
_ADD_FOLDER = """
    update models set settings = jsonb_set(
        settings, '{folders}', coalesce(settings -> 'folders', '[]') || to_jsonb(%(folder)s::text)
    )
    where model = %(model)s and not coalesce(settings -> 'folders' ? %(folder)s, false)
"""


def register_model(connection: Connection, model: Model) -> int:
    """Store a model's settings, unless they are known, and give its number."""
    values = {"model": model.version, "threshold": model.threshold}
    find = "select model_id from models where model = %(model)s"
    if (model_id := connection.exec_driver_sql(find, values).scalar()) is None:
        model_id = connection.exec_driver_sql(
            "insert into models (model, settings, threshold) values (%(model)s, "
            f"without_training_text(%(settings)s), %(threshold)s) on conflict do nothing; {find}",
            values | {"settings": storable_json(model.settings())},
        ).scalar_one()
    if model.folder:  # for `forget`
        values["folder"] = storable(str(model.folder))
        connection.exec_driver_sql(_ADD_FOLDER, values)
    if features := [
        (model.version, number, storable(feature.name), list(map(storable, feature.words)) or None)
        for number, feature in enumerate(model.features, 1)
    ]:
        connection.exec_driver_sql(
            "insert into model_features values (%s, %s, %s, %s) on conflict do nothing", features
        )
    return model_id


def known_folders(connection: Connection) -> list[Path]:
    """List the folders that models were saved in or have scored from."""
    query = (
        "select distinct jsonb_array_elements_text(settings -> 'folders') from models order by 1"
    )
    return list(map(Path, connection.exec_driver_sql(query).scalars()))


def apply_threshold(connection: Connection, model: Model) -> None:
    """Make the model's threshold the one that its stored scores are flagged and queued by."""
    values = _described(model) | {"threshold": model.threshold}
    differs = f"threshold <> %(threshold)s and ({_SAME_FIT})"
    if connection.exec_driver_sql(f"select 1 from models where {differs}", values).first():
        changed = connection.exec_driver_sql(
            "select lock_records(); update models set threshold = %(threshold)s, "
            "settings = jsonb_set(settings, '{decision}', %(settings)s::jsonb -> 'decision') "
            f"where {differs} returning model_id",
            values,
        )
        requeue_models(connection, list(changed.scalars()))


def aim_relatives(connection: Connection, model: Model) -> None:
    """Give the other versions in the folder the model's goal, for the scores that they stored."""
    others = connection.exec_driver_sql(
        "select model_id, settings -> 'decision' from models "
        "where model = any(%s) and model <> %s and settings ->> 'method' is not distinct from %s",
        (model.fellow_versions(), model.version, model.settings().get("method")),
    ).all()
    connection.exec_driver_sql("select lock_records()")
    for model_id, saved in others:
        with suppress(FraudlangError):  # a precision that it never reached
            threshold = Decision.from_json(saved).aimed(model.decision.goal).threshold
            connection.exec_driver_sql(
                "update models set threshold = %s where model_id = %s", (threshold, model_id)
            )
    if others:
        requeue_models(connection, [model_id for model_id, _ in others])


def relatives_of(connection: Connection, model: Model) -> list[str]:
    """List the stored names of every version in the model's folder."""
    values = _described(model) | {"versions": model.fellow_versions()}
    return list(connection.exec_driver_sql(_RELATIVES, values).scalars())


def own_sources(connection: Connection, model: Model) -> list[str]:
    """List the sources that a model was trained on, and those that any version of it has scored."""
    return list(
        connection.exec_driver_sql(
            """
            select source from sources where source = any(%(trained)s::text[]) union
            select source from distinct_runs where model = any(%(relatives)s::text[])
                and (command like '%%score' or %(trained)s::text[] is null)
                and coalesce(columns -> 'text' ?| %(text)s::text[], true)
            order by 1
            """,
            {
                "trained": model.training.get("sources"),
                "relatives": relatives_of(connection, model),
                "text": list(model.settings().get("columns", {}).get("text", ())) or None,
            },
        ).scalars()
    )


def training_runs(connection: Connection, model: Model) -> list[int] | None:
    """List the runs that read the model's training file, if this store knows them."""
    found = connection.exec_driver_sql(
        "select run_id from runs where run_id = any(%s::bigint[]) and source = any(%s::text[])",
        (model.training.get("runs"), model.training.get("sources")),
    )
    return list(found.scalars()) or None


def _described(model: Model) -> dict[str, object]:
    settings = {
        "validation": model.validation,
        "decision": model.decision.to_json(),
        "training": {"comparison": model.training.get("comparison")},
    }
    return {"model": model.version, "settings": storable_json(settings)}
