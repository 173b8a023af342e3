"""Build the OpenAPI document, with the columns of the models that are served."""

from copy import deepcopy
from typing import Any, Literal

from fastapi import FastAPI
from pydantic import BaseModel, Field

from fraudlang.scoring.requests import Expected
from fraudlang.service.context import Service
from fraudlang.service.guards import LARGEST_BODY
from fraudlang.service.score_routes import MOST_RECORDS
from fraudlang.store.sources import LONGEST_NAME

Schema = dict[str, Any]
_CELL = {"type": ["string", "number", "boolean", "null"]}
_FAILURE = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
_FAILURES = {
    400: "The body or the Host header cannot be read.",
    401: "The secret is missing, wrong or revoked.",
    403: "The role does not allow this.",
    404: "There is no such model or record.",
    422: "A field is missing or wrong. The detail names it.",
    429: "Too many wrong secrets. See Retry-After.",
    503: "Overloaded, or the database is away. See Retry-After.",
}


class Answer(BaseModel):
    id: str = Field(description="The record's own, or else a hash of its fields.")
    score: float | None = Field(description="The model's probability, from the record alone.")
    risk: float | None = Field(description="The score, with what the store knew.")
    action: Literal["pass", "review", "block"] | None
    flagged: bool | None = Field(description="Whether the action is not pass.")
    status: str = Field(description="ok, `other language: CODE`, or why there is no score.")
    reasons: str | None
    model: str = Field(description="The version that scored it.")
    absent: list[str] = Field(description="Fields that the model reads and the request left out.")


def document(app: FastAPI, service: Service) -> Schema:
    whole = deepcopy(app.openapi())
    whole["paths"] = {"/v1/score": {"post": _scoring(service)}} | whole["paths"]
    failures = {str(status): _content(text, _FAILURE) for status, text in _FAILURES.items()}
    failures["413"] = _content(f"Over {LARGEST_BODY:,} bytes.", {"type": "string"}, "text/plain")
    for operations in whole["paths"].values():
        for operation in operations.values():
            operation["responses"] |= failures
    for unused in ("HTTPValidationError", "ValidationError"):
        whole["components"]["schemas"].pop(unused, None)
    return whole


def _scoring(service: Service) -> Schema:
    options = service.settings.account, service.settings.time
    models = {name: service.model(name) for name in service.folders}
    records = [
        _record(name, Expected(model, *options))
        for name, model in models.items()
        if model.kind != "enron"
    ]
    record, answer = {"anyOf": records or [{"not": {}}]}, Answer.model_json_schema()
    source = {"type": "string", "minLength": 1, "maxLength": LONGEST_NAME}
    return {
        "operationId": "score",
        "summary": "Score one record or several. Whatever is answered is stored.",
        "security": [{"secret": []}],
        "parameters": [
            _parameter("source", "To store them under. Default: the model's name.", source, False),
            _parameter("model", "Its folder's name.", {"enum": list(models)}, len(models) > 1),
        ],
        "requestBody": _content("A record, or a batch.", _one_or_many(record)) | {"required": True},
        "responses": {"200": _content("In the form of the request.", _one_or_many(answer))},
    }


def _record(name: str, expected: Expected) -> Schema:
    cells = dict.fromkeys(expected.names, _CELL) | {"records": False}
    record = {"title": name, "type": "object", "properties": cells}
    if len(texts := expected.columns.text) > 1:
        return record | {"anyOf": [{"required": [column]} for column in texts]}
    return record | {"required": list(expected.required)}


def _one_or_many(one: Schema) -> Schema:
    many = {"records": {"type": "array", "items": one, "maxItems": MOST_RECORDS}}
    batch = {"properties": many, "required": ["records"], "additionalProperties": False}
    return {"anyOf": [one, {"type": "object"} | batch]}


def _parameter(name: str, description: str, schema: Schema, required: bool) -> Schema:
    about = {"name": name, "in": "query", "description": description, "required": required}
    return about | {"schema": {"type": "string"} | schema}


def _content(description: str, schema: Schema, kind: str = "application/json") -> Schema:
    return {"description": description, "content": {kind: {"schema": schema}}}
