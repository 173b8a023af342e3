"""The service's settings, and the workspace and models that its requests share."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request

from fraudlang.errors import FraudlangError
from fraudlang.scoring.writer_keeper import WriterKeeper
from fraudlang.store.connection import Store
from fraudlang.workspace import Workspace

PAGE_THREADS = 8
_QUICK_THREADS, _LANES = 2, 2
_SECONDS_BETWEEN_REFRESHES = 1


@dataclass(frozen=True)
class Settings:
    """The options of `fraudlang serve`."""

    models: list[str]  # folders
    host: str = "127.0.0.1"
    public_urls: tuple[str, ...] = ()
    account: str | None = None
    time: str | None = None
    demo: bool = False

    def __post_init__(self) -> None:
        for url in self.public_urls:
            scheme, _, place = url.partition("://")
            if scheme not in ("http", "https") or not urlsplit(url).hostname or "/" in place[:-1]:
                raise FraudlangError(
                    f"--public-url takes an address with no path, such as https://fraud.example, "
                    f"not {url!r}."
                )

    @property
    def is_local(self) -> bool:
        return self.host in ("localhost", "::1") or self.host.startswith("127.")

    def folders(self) -> dict[str, str]:
        """Give each model's folder by its name, which is the folder's own."""
        named = {Path(folder).expanduser().absolute().name: folder for folder in self.models}
        if len(named) < len(set(self.models)):
            raise FraudlangError("Two --model folders have the same name. Rename one.")
        return named


def open_workspace(settings: Settings) -> Workspace:
    """Open a workspace with a connection for every thread, so that pages never delay scoring."""
    return Workspace(demo=settings.demo, connections=2 * PAGE_THREADS + _QUICK_THREADS + _LANES + 1)


class Service:
    """The workspace and the served models of one worker."""

    def __init__(self, settings: Settings, workspace: Workspace) -> None:
        self.settings, self.workspace, self.folders = settings, workspace, settings.folders()
        self._loaded: dict[str, Any] = {}
        self._quick_threads = ThreadPoolExecutor(_QUICK_THREADS)

    @property
    def store(self) -> Store:
        return self.workspace.store

    def name(self, model: str | None) -> str:
        """Find a served model by its name or its folder. With only one, it need not be named."""
        for name, folder in self.folders.items():
            if model in (name, folder) or (model is None and len(self.folders) == 1):
                return name
        message = f"The parameter `model` takes one of: {', '.join(self.folders)}."
        raise HTTPException(422 if model is None else 404, message)

    def folder(self, model: str | None) -> str:
        return self.folders[self.name(model)]

    def model(self, name: str) -> Any:
        """Give the live version, or the last one that loaded while the folder is unreadable."""
        try:
            self._loaded[name] = self.workspace.load_model(self.folders[name])
        except FraudlangError:
            if name not in self._loaded:
                raise
            logging.getLogger("fraudlang.service").warning("Cannot read the model %s anew.", name)
        return self._loaded[name]

    def load_models(self) -> None:
        """Load every model and its networks, so that no request waits for that."""
        for model in map(self.model, self.folders):
            if model.kind == "text":
                model.score(["A trial."])

    def answer(self, requests: list[Any], name: str, source: str) -> list[Any]:
        columns = {"account": self.settings.account, "time": self.settings.time}
        return self.workspace.answer(requests, self.model(name), source, **columns)

    async def follow_writers(self) -> None:
        """Keep the known writers up to date, so that a new ban counts by the next request."""
        texts = [model for model in self._loaded.values() if model.kind == "text"]
        while any(self.settings.account or model.columns.account for model in texts):
            with suppress(FraudlangError):  # requests will say that the database is away
                await self.quickly(lambda store: store.keeping(WriterKeeper).refresh(store))
            await asyncio.sleep(_SECONDS_BETWEEN_REFRESHES)

    async def quickly[Result](self, query: Callable[[Store], Result]) -> Result:
        """Run a short query on threads that no page can hold up."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._quick_threads, lambda: query(self.store))


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
