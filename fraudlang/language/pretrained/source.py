"""Find a pretrained model's files, in a folder or on the Hugging Face hub."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fraudlang.errors import FraudlangError
from fraudlang.progress import advance

TOKENIZER, CONFIG = "tokenizer.json", "config.json"


@dataclass(frozen=True)
class Source:
    name: str  # on the hub, or an absolute folder
    revision: str | None = None

    @classmethod
    def find(cls, name: str | Path) -> Self:
        """Find a folder or a hub model, pinned to one revision so that its files agree."""
        if (folder := Path(name).expanduser()).is_dir():
            return cls(str(folder.absolute()))
        if not (file := cls(str(name)).first([TOKENIZER, CONFIG])):
            raise FraudlangError(
                f"{name} is no folder, or Hugging Face model, with {TOKENIZER} or {CONFIG}. "
                "Check the name. A private model needs HF_TOKEN."
            )
        return cls(str(name), file.parent.name)

    def first(self, files: Sequence[str]) -> Path | None:
        """Find one of these files. The hub is asked only if none is on this machine yet."""
        if Path(self.name).is_absolute():
            if not Path(self.name).is_dir():
                raise FraudlangError(
                    f"The encoder's folder {self.name} is not there. Put it back, or train with "
                    "its present place as --encoder."
                )
            return next(filter(Path.is_file, (Path(self.name, file) for file in files)), None)
        found = (self._fetch(file, offline) for offline in (True, False) for file in files)
        return next(filter(None, found), None)

    def folder(self, patterns: list[str]) -> Path:
        """Give a folder that holds all the model's files that match, downloading if need be."""
        if Path(self.name).is_absolute():
            return Path(self.name)
        from huggingface_hub import snapshot_download

        with self._downloading():
            return Path(
                snapshot_download(self.name, revision=self.revision, allow_patterns=patterns)
            )

    def _fetch(self, file: str, offline: bool) -> Path | None:
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

        with self._downloading(announce=not offline):
            try:
                if offline:
                    cached = try_to_load_from_cache(self.name, file, revision=self.revision)
                    return Path(cached) if isinstance(cached, str) else None
                return Path(hf_hub_download(self.name, file, revision=self.revision))
            except (
                errors.RemoteEntryNotFoundError,
                errors.RepositoryNotFoundError,
                errors.HFValidationError,
            ):
                return None
            except errors.LocalEntryNotFoundError as error:
                # A mirror's 404 lacks the header by which the client knows a missing file.
                cause = error.__cause__
                if isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code == 404:
                    return None
                raise

    @contextmanager
    def _downloading(self, *, announce: bool = True) -> Iterator[None]:
        from huggingface_hub.utils import disable_progress_bars

        if announce:
            advance(f"Downloading {self.name}")
        try:
            with disable_progress_bars():
                yield
        except Exception as error:  # of the hub's client, its HTTP library or Xet
            raise FraudlangError(
                f"Could not download {self.name} ({cause_of(error)}). Check the name and try "
                "again, or copy the model into a folder and give that to --encoder."
            ) from error


def cause_of(error: Exception) -> str:
    """Quote the start of another library's message."""
    return str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
