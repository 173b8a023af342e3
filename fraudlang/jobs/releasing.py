"""Save a newly trained model as a version of its folder, and say how it did."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from fraudlang.errors import FraudlangError
from fraudlang.models.card import announce
from fraudlang.models.model import Model
from fraudlang.progress import advance, log
from fraudlang.store.connection import Store
from fraudlang.store.models import apply_threshold, register_model


def live_model[Kind: Model](kind: type[Kind], folder: str | Path) -> Kind | None:
    """Load the model in a folder, if there is one that can be read."""
    with suppress(FraudlangError):
        return kind.load(folder)
    return None


def given_options(options: dict[str, Any]) -> dict[str, Any]:
    """Drop the options that were left unset."""
    return {name: value for name, value in options.items() if value is not None and value != ()}


def one_source(sources: tuple[str, ...]) -> str | None:
    if len(set(sources)) > 1:
        raise FraudlangError("Records are stored under one --source. Several are for --from-store.")
    return sources[0] if sources else None


def release[Kind: Model](
    store: Store | None, fitted: Kind, folder: str | Path, incumbent: Kind | None = None
) -> Kind:
    """Save a fitted model, and return the live version.

    That is the new one, unless it is clearly worse than the `incumbent`.
    """
    advance("")
    if (before := incumbent or live_model(type(fitted), folder)) and before.decision.block:
        fitted = _inherit_blocking(before, fitted)
    worse = incumbent and fitted.training["comparison"]["worse"]
    if worse:
        fitted = replace(fitted, training=fitted.training | {"held_back": worse})
    saved = fitted.save(folder, live=not worse)
    about = saved.describe()
    log.info(f"Trained on {about.frauds:,} fraudulent and {about.legitimate:,} legitimate records.")
    if not (store and store.demo):  # whose fictional rows say nothing of accuracy
        announce(saved.settings(), saved.decision, about)
    if store:
        with store.begin() as connection:
            register_model(connection, saved)
    if incumbent and worse:
        log.warning(
            "Warning: saved %s in %s, but %s stays live. %s Check the latest verdicts, or use it "
            "all the same with `fraudlang rollback --model %s --to %s`.",
            *(saved.version, folder, incumbent.version, worse, folder, saved.version),
        )
        return incumbent
    if store:
        with store.begin() as connection:
            apply_threshold(connection, saved)  # the same fit may have scored under another
    log.info("Saved %s in %s.", saved.version, folder)
    return saved


def _inherit_blocking[Kind: Model](old: Model, new: Kind) -> Kind:
    """Carry the old version's blocking goal over to the new one, if that can reach it."""
    decision = replace(new.decision, block=old.decision.block)
    try:
        decision.describe()
    except FraudlangError as error:
        log.warning("Warning: the new version blocks nothing. %s", error.for_command)
        return new
    decision.warn_of_low_block()
    return replace(new, decision=decision)
