"""Lay out a model's versions, each with its test and its comparison with the one before."""

from pathlib import Path

from fraudlang.evaluation.metrics import COUNTS, Figures
from fraudlang.evaluation.summary import figure_rows
from fraudlang.evaluation.thresholds import Decision
from fraudlang.models.folder import Settings, read_settings, read_versions, version_of
from fraudlang.web.items import Json


def version_items(folder: str, *, demo: bool) -> list[Json]:
    """List the versions, the newest first. The demo's fictional listings give no figures."""
    live = version_of(read_settings(place := Path(folder).expanduser()))
    return [_item(settings, live, demo) for settings in reversed(read_versions(place))]


def _item(settings: Settings, live: str, demo: bool) -> Json:
    compared = None if demo else settings["training"].get("comparison")
    return {
        "version": version_of(settings),
        "live": version_of(settings) == live,
        "trained_at": settings["trained_at"],
        "decision": Decision.from_json(settings["decision"]).describe(),
        "held_back": settings["training"].get("held_back"),
        "test": None if demo else _test(settings["validation"]),
        "comparison": compared
        and {"with": compared["model"], **{side: _test(compared[side]) for side in ("old", "new")}},
    }


def _test(figures: Figures | None) -> Json | None:
    if not figures:
        return None
    shown = figure_rows(figures)[: -len(COUNTS)]
    return {"rows": figures["rows"], "frauds": figures["frauds"], "figures": shown}
