"""Routes for models. Reviewers may look; a lead sets thresholds, retrains and rolls back."""

from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field

from fraudlang.evaluation.goals import Goal, block_goal
from fraudlang.jobs.reporting import live_overview
from fraudlang.jobs.retraining import COMMANDS, start_retraining
from fraudlang.jobs.thresholds import preview_thresholds
from fraudlang.service.access import Lead, Reviewer
from fraudlang.service.context import Served, Service
from fraudlang.store import retrainings
from fraudlang.web.items import Json
from fraudlang.web.versions import version_items

router = APIRouter(prefix="/model")

Share = Annotated[float | None, Field(gt=0, le=1)]
Cost = Annotated[float | None, Field(gt=0, le=1e12)]


class GoalFields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    precision: Share = None
    recall: Share = None
    review_share: Share = None
    miss_cost: Cost = None
    false_alarm_cost: Cost = None
    threshold: float | None = Field(default=None, ge=-1, le=1)


class Named(BaseModel):
    model: str | None = Field(None, max_length=4096)


class Versioned(Named):
    version: str = Field(max_length=300)


class ThresholdChange(Versioned):
    """A request to change the thresholds of `version`, the live one that the user saw."""

    goal: GoalFields = GoalFields()
    block: Share = None
    block_precision: Share = None


@router.get("")
def overview(service: Served, _: Reviewer, model: str | None = None) -> Json:
    live = service.workspace.load_model(service.folder(model))
    return live_overview(service.store, live, demo=service.settings.demo)


@router.get("/versions")
def versions(service: Served, _: Reviewer, model: str | None = None) -> Json:
    folder = service.folder(model)
    return {
        "retraining": _retraining(service, folder),
        "versions": version_items(folder, demo=service.settings.demo),
        "can_retrain": service.workspace.load_model(folder).kind in COMMANDS,
    }


@router.get("/retraining")
def retraining(service: Served, _: Reviewer, model: str | None = None) -> Json | None:
    return _retraining(service, service.folder(model))


@router.post("/try-thresholds")
def try_thresholds(service: Served, _: Reviewer, body: ThresholdChange) -> Json:
    live = service.workspace.load_model(_folder_as_seen(service, body))
    goals = Goal(**body.goal.model_dump()), block_goal(body.block, body.block_precision)
    return preview_thresholds(service.store, live, *goals, demo=service.settings.demo)


@router.post("/set-thresholds", status_code=204)
def set_thresholds(service: Served, _: Lead, body: ThresholdChange) -> None:
    _refuse_while_retraining(service, folder := _folder_as_seen(service, body))
    service.workspace.set_threshold(
        folder, block=body.block, block_precision=body.block_precision, **body.goal.model_dump()
    )


@router.post("/make-live", status_code=204)
def make_live(service: Served, _: Lead, body: Versioned) -> None:
    _refuse_while_retraining(service, folder := service.folder(body.model))
    if body.version not in (row["version"] for row in service.workspace.versions(folder)):
        raise HTTPException(404, "This model has no such version.")
    service.workspace.rollback(folder, body.version)


@router.post("/retrain", status_code=204)
def retrain(service: Served, user: Lead, body: Named) -> None:
    name = service.name(body.model)
    if not start_retraining(service.store, name, service.folders[name], user.name):
        raise HTTPException(409, "This model is being retrained already.")


@router.post("/stop-retraining", status_code=204)
def stop_retraining(service: Served, _: Lead, body: Named) -> None:
    with service.store.begin() as connection:
        retrainings.stop(connection, service.name(body.model))


def _retraining(service: Service, folder: str) -> Json | None:
    with service.store.begin() as connection:
        return retrainings.latest(connection, service.name(folder))


def _folder_as_seen(service: Service, body: Versioned) -> str:
    """Return the model's folder, or answer 409 if the user saw another live version."""
    if service.workspace.load_model(folder := service.folder(body.model)).version != body.version:
        raise HTTPException(409, "Another version has gone live meanwhile. Reload the page.")
    return folder


def _refuse_while_retraining(service: Service, folder: str) -> None:
    if (found := _retraining(service, folder)) and found["state"] == "running":
        raise HTTPException(409, "The retraining under way would undo this. Wait, or stop it.")
