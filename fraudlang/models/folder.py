"""Read and write a model's folder: JSON, arrays and a card for each version. No code is run.

`model.json` is a copy of the live version's manifest in `versions/`, and names its arrays. It is
replaced last, and a save deletes nothing, so readers need no lock and a killed save does no harm.
"""

import hashlib
import json
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.evaluation.thresholds import Decision
from fraudlang.io.writing.atomic import explain_write_failures, replace_when_done
from fraudlang.models.concealing import arrays_with_hashes, lists_words, settings_with_hashes

FORMAT = 3
MANIFEST = "model.json"
_CARD, _VERSIONS = "model-card.md", "versions"
_FORMAT_KEY = "fraudlang_format"

Settings = dict[str, Any]


class SavedModel(NamedTuple):
    settings: Settings
    arrays: dict[str, np.ndarray]


def fingerprint(settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()[:12]


def version_of(settings: Settings) -> str:
    return f"{settings.get('name', settings['kind'])}-{settings['fingerprint']}"


def kind_in(folder: Path) -> str | None:
    """Tell the kind of the folder's model, unless there is none or it is damaged."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return json.loads((folder / MANIFEST).read_bytes())["kind"]
    return None


def last_change(folder: Path) -> object:
    """Give a value that changes whenever the live version or its threshold does."""
    with suppress(OSError):
        found = (folder / MANIFEST).stat()
        return found.st_dev, found.st_ino, found.st_mtime_ns, found.st_ctime_ns
    return None


def check_destination(folder: Path, kind: str) -> None:
    """Fail now, rather than after training, if a model cannot be saved here."""
    with explain_write_failures(folder):
        manifest = folder / MANIFEST
        if manifest.exists() and _FORMAT_KEY.encode() not in manifest.read_bytes():
            raise FraudlangError(
                f"{folder} holds a {MANIFEST} that is not fraudlang's. Choose another --model."
            )
        if (held := kind_in(folder)) not in (None, kind):
            raise FraudlangError(
                f"{folder} holds a model of the kind {held!r}. Choose another --model."
            )
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        tempfile.TemporaryFile(dir=nearest).close()


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Lock the folder against other writers, and create it if need be."""
    from filelock import FileLock

    with explain_write_failures(folder):
        for place in (folder, folder / _VERSIONS):
            place.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(folder / _VERSIONS / ".lock", mode=0o600):
            yield


def write_version(folder: Path, model: SavedModel, card: str, *, live: bool) -> None:
    """Add a version, or update it. The caller is `changing` the folder."""
    for draft in folder.glob(".arrays-*.part"):  # of a save that was killed
        draft.unlink()
    with suppress(FraudlangError):  # under format 1, the live version had no other copy
        replaced = read_settings(folder)
        if not _manifest_of(folder, replaced).exists():
            _write_manifest(_manifest_of(folder, replaced), replaced)
    arrays_file = f"arrays-{fingerprint({}, model.arrays)}.npz"
    with replace_when_done(folder / arrays_file, private=True) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **model.arrays)
    settings = {"arrays": arrays_file, **model.settings}
    _write_manifest(_manifest_of(folder, settings), settings)
    if live:
        _write_text(folder / _CARD, card)
        _write_manifest(folder / MANIFEST, settings)


def read_settings(folder: Path, manifest: str | Path = MANIFEST) -> Settings:
    """Read the live version's settings, or those of another manifest, in today's format."""
    with explained_damage(folder):
        if not (folder / manifest).is_file():
            raise FraudlangError(
                f"There is no model in {folder}. Make one with `fraudlang train FILE --model DIR`."
            )
        settings = json.loads((folder / manifest).read_bytes())
        if (found := settings.pop(_FORMAT_KEY)) > FORMAT:
            raise FraudlangError(
                f"The model in {folder} has format {found}, and this fraudlang reads up to "
                f"{FORMAT}. Upgrade fraudlang."
            )
        if found == 1:
            settings = _from_format_1(folder, settings)
        return settings if found == FORMAT else settings_with_hashes(settings)


def read_arrays(folder: Path, settings: Settings) -> dict[str, np.ndarray]:
    """Read a version's arrays, in today's format."""
    with explained_damage(folder):
        return arrays_with_hashes(_arrays_as_saved(folder, settings))


def read_versions(folder: Path) -> list[Settings]:
    """Read the settings of every version that can still be read, the oldest first."""
    found = {}
    for manifest in _manifests(folder):
        with suppress(FraudlangError):
            settings = read_settings(folder, manifest.relative_to(folder))
            found[settings["fingerprint"]] = settings
    return sorted(
        found.values() or [read_settings(folder)], key=lambda settings: settings["trained_at"]
    )


def holds_words(folder: Path, settings: Settings) -> bool:
    """Tell whether a version was saved with its words as they are written, before format 3."""
    with explained_damage(folder), np.load(_arrays_of(folder, settings)) as file:
        return lists_words(file.files)


def unused_arrays(folder: Path) -> list[Path]:
    """List the files of arrays that no version names, not even one that cannot be read."""
    with explained_damage(folder):
        named = b"".join(manifest.read_bytes() for manifest in _manifests(folder))
        return [file for file in folder.glob("arrays-*.npz") if file.name.encode() not in named]


@contextmanager
def explained_damage(folder: Path) -> Iterator[None]:
    """Turn any failure to read a model into an error that names its folder."""
    try:
        yield
    except FraudlangError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise FraudlangError(
            f"Cannot read the model in {folder} ({type(error).__name__}: {error}). "
            "Copy the whole folder again, or train anew."
        ) from error


def _from_format_1(folder: Path, settings: Settings) -> Settings:
    """Add the names that its scores and history are stored under, which that format left out."""
    arrays = _arrays_as_saved(folder, settings)
    saved_at = datetime.fromtimestamp(_arrays_of(folder, settings).stat().st_mtime, UTC)
    added = {"trained_at": saved_at.isoformat()}
    if settings["kind"] == "text":
        from fraudlang.language.pretrained.encoder import Encoder

        decision = Decision.from_json(settings["decision"])
        named_by = {
            "parser": settings["training"]["parser"],
            "encoder": settings["encoder"] and Encoder(**settings["encoder"]).version,
            "decision": [decision.threshold, decision.shift],
            "text": settings["columns"]["text"],
        }
        del arrays["seen"]
    else:
        named_by = {key: value for key, value in settings.items() if key != "arrays"}
        added["history"] = fingerprint(settings["design"], arrays)
    return settings | added | {"fingerprint": fingerprint(named_by, arrays)}


def _arrays_as_saved(folder: Path, settings: Settings) -> dict[str, np.ndarray]:
    with np.load(_arrays_of(folder, settings), allow_pickle=False) as file:
        return dict(file)


def _manifests(folder: Path) -> list[Path]:
    return [*folder.glob(f"{_VERSIONS}/*.json"), folder / MANIFEST]


def _arrays_of(folder: Path, settings: Settings) -> Path:
    return folder / Path(settings["arrays"]).name


def _manifest_of(folder: Path, settings: Settings) -> Path:
    return folder / _VERSIONS / Path(f"{settings['fingerprint']}.json").name


def _write_manifest(path: Path, settings: Settings) -> None:
    _write_text(path, json.dumps({_FORMAT_KEY: FORMAT, **settings}, indent=2))


def _write_text(path: Path, text: str) -> None:
    with replace_when_done(path, private=True) as draft:
        draft.write_text(text, encoding="utf-8")
