"""A model on disk: JSON, arrays and a card. Loading one never runs code."""

import hashlib
import json
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.io.writing.atomic import explain_write_failures, replace_when_done

FORMAT = 1
_MANIFEST, _CARD = "model.json", "model-card.md"
_FORMAT_KEY = "fraudlang_format"


class SavedModel(NamedTuple):
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]


def fingerprint(settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()[:12]


def check_destination(folder: Path, kind: str) -> None:
    """Fail now, rather than after training, if a model cannot be saved here."""
    with explain_write_failures(folder):
        if (folder / _MANIFEST).exists() and _FORMAT_KEY.encode() not in _manifest_bytes(folder):
            raise FraudlangError(
                f"{folder} holds a {_MANIFEST} that is not fraudlang's. Choose another --model."
            )
        held = kind
        with suppress(ValueError):  # a damaged model may be replaced
            held = load_settings(folder).get("kind", kind)
        if held != kind:
            raise FraudlangError(
                f"{folder} holds a model of the kind {held!r}. Choose another --model."
            )
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        tempfile.TemporaryFile(dir=nearest).close()


def save_model(folder: Path, model: SavedModel, card: str) -> None:
    """The manifest goes last and names its arrays, so a killed save leaves the old model whole."""
    check_destination(folder, model.settings["kind"])
    arrays_file = f"arrays-{fingerprint({}, model.arrays)}.npz"
    manifest = {_FORMAT_KEY: FORMAT, "arrays": arrays_file, **model.settings}
    with explain_write_failures(folder):
        with replace_when_done(folder / arrays_file) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **model.arrays)
        with (
            replace_when_done(folder / _CARD) as card_draft,
            replace_when_done(folder / _MANIFEST) as manifest_draft,
        ):
            card_draft.write_text(card, encoding="utf-8")
            manifest_draft.write_text(json.dumps(manifest, indent=2), encoding="utf-8")
        for pattern in (f"arrays-{'[0-9a-f]' * 12}.npz", ".arrays-*.part"):
            for stale in set(folder.glob(pattern)) - {folder / arrays_file}:
                stale.unlink(missing_ok=True)


def load_settings(folder: Path) -> dict[str, Any]:
    with _explained_damage(folder):
        if not (folder / _MANIFEST).is_file():
            raise FraudlangError(
                f"There is no model in {folder}. Make one with `fraudlang train FILE --model DIR`."
            )
        settings = json.loads(_manifest_bytes(folder))
        if (found := settings.pop(_FORMAT_KEY)) > FORMAT:
            raise FraudlangError(
                f"The model in {folder} has format {found}, and this fraudlang reads up to "
                f"{FORMAT}. Upgrade fraudlang."
            )
        return settings


def load_model(folder: Path) -> SavedModel:
    settings = load_settings(folder)
    with (
        _explained_damage(folder),
        np.load(folder / Path(settings.pop("arrays")).name, allow_pickle=False) as arrays,
    ):
        return SavedModel(settings, dict(arrays))


@contextmanager
def _explained_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except FraudlangError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise damaged(folder, error) from error


def damaged(folder: Path, error: Exception) -> FraudlangError:
    return FraudlangError(
        f"Cannot read the model in {folder} ({type(error).__name__}: {error}). "
        "Copy the whole folder again, or train anew."
    )


def _manifest_bytes(folder: Path) -> bytes:
    return (folder / _MANIFEST).read_bytes()
