"""Find stanza's model files in a folder, or download Stanford's."""

import hashlib
import importlib.util
import json
import logging
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fraudlang.errors import FraudlangError
from fraudlang.progress import log

_PROCESSORS = ("tokenize", "mwt", "pos", "lemma", "depparse")
_OPTIONAL_PROCESSORS = ("mwt", "lemma")
_INDEX_TIMEOUT_SECONDS = 10
_INDEX_VERSION = "resources.version"  # which resources.json does not say itself


@dataclass(frozen=True)
class Models:
    """The files of one language's pipeline."""

    folder: Path
    language: str
    files: dict[str, Path]  # by the `stanza.Pipeline` option that takes each
    checksums: dict[Path, str]

    @property
    def digest(self) -> str:
        content = sorted((option, self.checksums[path]) for option, path in self.files.items())
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def find_models(language: str, folder: Path | None) -> Models:
    if importlib.util.find_spec("stanza") is None:
        raise FraudlangError(
            'stanza is not installed. Run `pip install ".[stanza]"` in the fraudlang '
            "checkout, or use --parser builtin."
        )
    language = language.strip().lower()
    try:
        if folder is None:
            return _official_models(language)
        return _folder_models(language, Path(folder).expanduser().absolute())
    except (AttributeError, KeyError, TypeError) as error:
        raise FraudlangError(
            f"The resources.json in {folder or 'the stanza cache'} is not laid out as "
            f"stanza's ({gist(error)}). {how_to_fetch(language)}"
        ) from error


def _folder_models(language: str, folder: Path) -> Models:
    """The models in a folder of the user's."""
    language, listing = _read_listing(language, folder)
    packages = _default_packages(listing)
    for processor in _PROCESSORS:
        found = sorted(path.stem for path in (folder / language / processor).glob("*.pt"))
        if len(found) == 1:
            packages[processor] = found[0]
        elif processor not in packages and (found or processor not in _OPTIONAL_PROCESSORS):
            raise FraudlangError(
                f"{folder / language / processor} must hold one .pt model, or resources.json must "
                f"name a default. Found: {', '.join(found) or 'none'}. {how_to_fetch(language)}"
            )
    files = _model_files(folder / language, listing, packages)
    try:
        return Models(folder, language, files, {path: _md5(path) for path in {*files.values()}})
    except OSError as error:
        raise FraudlangError(
            f"Cannot read the stanza model {error.filename} ({error.strerror}). "
            f"{how_to_fetch(language)}"
        ) from error


def _official_models(language: str) -> Models:
    """Stanford's models, in stanza's own cache. Only what is missing or damaged is downloaded."""
    from stanza.models.common.constant import lang_to_langcode
    from stanza.resources import common

    folder = Path(common.DEFAULT_MODEL_DIR)
    if not (folder / "resources.json").exists():
        try:
            lang_to_langcode(language)
        except ValueError:
            raise FraudlangError(
                f"stanza knows no language {language!r}. Give --language a code such as en, fr "
                "or zh-hans."
            ) from None
        with _downloading(language):
            _download_index(folder)
    else:
        _refresh_index(folder)
    language, listing = _read_listing(language, folder)
    packages = _default_packages(listing)
    if "depparse" not in packages:
        raise FraudlangError(
            f"Stanford has no dependency parser for {language!r}. Choose another --language, or "
            "pass models of your own with --stanza-models DIR."
        )
    files = _model_files(folder / language, listing, packages)
    checksums = {}
    for path in dict.fromkeys(files.values()):
        kind, package = path.parent.name, path.stem
        published = listing.get(kind, {}).get(package, {})
        with _downloading(language):
            # Existing is not enough: stanza saves a server's error page under the model's name.
            checksums[path] = _md5(path) if path.exists() else ""
            if checksums[path] not in (published["md5"], published.get("alternate_md5")):
                index = common.load_resources_json(str(folder))
                common.download_models(
                    [[kind, package]],
                    index,
                    language,
                    str(folder),
                    model_url=common.DEFAULT_MODEL_URL,
                )
                checksums[path] = _md5(path)
    return Models(folder, language, files, checksums)


def _refresh_index(folder: Path) -> None:
    """Fetch the list anew after an upgrade of stanza, since each version has its own models."""
    from stanza.resources import common

    stamp = folder / _INDEX_VERSION
    if stamp.exists() and stamp.read_text() == common.DEFAULT_RESOURCES_VERSION:
        return
    try:
        _download_index(folder)
    except (OSError, ValueError) as error:  # a machine with no network keeps the models it has
        log.warning(
            "Warning: stanza's list of models may be that of an older version, and could not be "
            "fetched (%s). To do without the network, give --stanza-models %s.",
            *(gist(error), folder),
        )


def _download_index(folder: Path) -> None:
    """Fetch resources.json. stanza's own call waits for ever, and would keep a login page."""
    import requests
    from stanza.resources import common

    server = common.DEFAULT_RESOURCES_URL
    if server.lower() in ("stanford", "stanfordnlp"):
        server = common.STANFORDNLP_RESOURCES_URL
    url = f"{server}/resources_{common.DEFAULT_RESOURCES_VERSION}.json"
    response = requests.get(url, timeout=_INDEX_TIMEOUT_SECONDS)
    response.raise_for_status()
    if "url" not in response.json():
        raise ValueError(f"{url} is not a list of models")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, "resources.json")
        draft.write_bytes(response.content)
        draft.replace(folder / draft.name)
    (folder / _INDEX_VERSION).write_text(common.DEFAULT_RESOURCES_VERSION)


def _read_listing(language: str, folder: Path) -> tuple[str, dict[str, Any]]:
    """The language's own code (`fr` for `french`), and what resources.json says about it."""
    path = folder / "resources.json"
    try:
        index = json.loads(path.read_bytes())
        listings = {code: entry for code, entry in index.items() if isinstance(entry, dict)}
    except (OSError, ValueError) as error:
        raise FraudlangError(
            f"Cannot read {path}, the list of a folder's stanza models ({gist(error)}). "
            f"{how_to_fetch(language)}"
        ) from error
    language = listings.get(language, {}).get("alias", language)
    if language not in listings:
        codes = sorted(code for code, entry in listings.items() if "alias" not in entry)
        raise FraudlangError(
            f"{path} lists no language {language!r}. Give --language one of: "
            f"{', '.join(codes) or '(none)'}."
        )
    return language, listings[language]


def _default_packages(listing: dict[str, Any]) -> dict[str, str]:
    """The name of the default model for each processor that has one."""
    default = listing.get("packages", {}).get("default", {})
    return {
        name: default[name] for name in _PROCESSORS if default.get(name) not in (None, "identity")
    }


def _model_files(
    folder: Path, listing: dict[str, Any], packages: dict[str, str]
) -> dict[str, Path]:
    """Each processor's model, and the word vectors and character models that it builds on."""
    files = {}
    for processor, package in packages.items():
        files[f"{processor}_model_path"] = folder / processor / f"{package}.pt"
        for need in listing.get(processor, {}).get(package, {}).get("dependencies") or []:
            kind = need["model"]
            files[f"{processor}_{kind}_path"] = folder / kind / f"{need['package']}.pt"
    return files


def _md5(path: Path) -> str:
    """MD5, because that is the checksum that Stanford publishes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


@contextmanager
def _downloading(language: str) -> Iterator[None]:
    try:
        with silenced():
            yield
    except Exception as error:  # requests, the model hub's client and stanza share no base class
        raise FraudlangError(
            f"Could not download stanza's models for {language!r} ({gist(error)}). Check the "
            f"connection, or use --parser builtin. {how_to_fetch(language)}"
        ) from error


@contextmanager
def silenced() -> Iterator[None]:
    """Keep stanza's log off the terminal, without changing it for a caller's own use of stanza."""
    logger = logging.getLogger("stanza")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level or logging.INFO)  # stanza's default, had it been imported first


def how_to_fetch(language: str) -> str:
    return (
        'To get the models, run `python -c "import stanza; '
        f"stanza.download('{language}', model_dir='DIR')\"` on a machine with internet access, "
        "and pass that folder with --stanza-models DIR."
    )


def gist(error: BaseException) -> str:
    """The gist of another library's error, on one line."""
    while error.__cause__ or error.__context__:
        error = error.__cause__ or error.__context__ or error
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    # Only the first sentence: PyTorch goes on to advise loading the file unsafely.
    return re.split(r"\.\s|\n", str(error).strip())[0][:200] or type(error).__name__
