"""What the service was started with, and what its requests share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from fraudlang.errors import FraudlangError
from fraudlang.workspace import Workspace


@dataclass(frozen=True)
class Settings:
    """The options of `fraudlang serve`."""

    models: list[str]  # folders
    host: str = "127.0.0.1"
    public_urls: list[str] = field(default_factory=list)
    demo: bool = False

    def folders(self) -> dict[str, str]:
        """Give each model's folder by its name, which is the folder's own."""
        named = {Path(folder).expanduser().absolute().name: folder for folder in self.models}
        if len(named) < len(set(self.models)):
            raise FraudlangError("Two --model folders have the same name. Rename one.")
        return named


class Service:
    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self.settings, self.workspace, self.folders = settings, workspace, settings.folders()

    def folder(self, model: str | None) -> str:
        """Find a served model by its name or its folder. With only one, it need not be named."""
        if model is None and len(self.folders) == 1:
            return next(iter(self.folders.values()))
        if model in self.folders.values():
            return str(model)
        if model not in self.folders:
            names = ", ".join(self.folders)
            status = 422 if model is None else 404
            raise HTTPException(status, f"The parameter `model` takes one of: {names}.")
        return self.folders[model]


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
