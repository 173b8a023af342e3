"""Parsing with Stanford's stanza, in any of its languages."""

import hashlib
import importlib.metadata
import importlib.util
import json
import logging
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.text.parsing.parse import Parse, Span
from fraudlang.text.parsing.scheme import ROOT, relation_code, tag_code

_PROCESSORS = ("tokenize", "mwt", "pos", "lemma", "depparse")
_OPTIONAL_PROCESSORS = ("mwt", "lemma")
_PIECES_PER_BATCH = 200  # stanza keeps several Python objects per word
_LONGEST_SENTENCE = 250  # words: the parser's memory grows with the square of this
_LONGEST_WORD = 100  # characters that the networks see; the parse keeps the whole word
_INDEX_TIMEOUT_SECONDS = 10
# stanza drops these as if they were spaces, but in mis-decoded text `\x80` was a euro sign.
_CONTROLS_TO_VISIBLE = {code: "\ufffd" for code in range(0x80, 0xA0) if not chr(code).isspace()}
_OVERLONG_TOKEN = "<UNK>"  # what stanza puts in such a token's place

_Word = tuple[str, Span]


class StanzaEngine:
    """stanza's tokenizer, tagger and parser, on a GPU where there is one.

    Without `folder`, Stanford's models are downloaded on first use. With it, they come from that
    stanza resources folder and the network is never used. Nothing is read until it is needed.
    """

    def __init__(self, language: str = "en", folder: Path | None = None) -> None:
        self.language = language
        self.folder = folder
        self._lock = threading.Lock()  # stanza's pipelines are not safe to share

    @property
    def version(self) -> str:
        """Names stanza's version, the language and the models' content. Loads no model."""
        with self._lock:
            models = self._models
        return f"stanza-{importlib.metadata.version('stanza')}-{models.language}-{models.digest}"

    def parse(self, text: str, pieces: Sequence[Span]) -> Parse:
        """Parse `text[start:end]` for each piece, in order. No sentence crosses a piece."""
        words: list[str] = []
        rows: list[tuple[int, ...]] = []
        sentence_starts: list[int] = []
        for placed, parsed in self._sentences(text, pieces):
            first = len(words)
            sentence_starts.append(first)
            links = _dependencies(parsed, first)
            for (word, span), link, tagged in zip(placed, links, parsed, strict=True):
                words.append(word)
                rows.append((*span, *link, tag_code(tagged.upos)))
        starts, ends, heads, relations, tags = np.array(rows, np.int32).reshape(-1, 5).T.copy()
        return Parse(
            text, words, starts, ends, heads, relations, tags, np.array(sentence_starts, np.int32)
        )

    def _sentences(
        self, text: str, pieces: Sequence[Span]
    ) -> Iterator[tuple[list[_Word], list[Any]]]:
        """Each sentence's words, as placed in `text` and as stanza parsed them."""
        for first in range(0, len(pieces), _PIECES_PER_BATCH):
            with self._lock, _silenced():
                sentences = list(self._tokenize(text, pieces[first : first + _PIECES_PER_BATCH]))
                parsed = self._tag_and_parse(sentences)
            yield from zip(sentences, parsed, strict=True)

    def _tokenize(self, text: str, pieces: Sequence[Span]) -> Iterator[list[_Word]]:
        texts = [text[start:end].translate(_CONTROLS_TO_VISIBLE) for start, end in pieces]
        documents = self._pipeline.bulk_process(texts, processors="tokenize,mwt")
        for (offset, _), document in zip(pieces, documents, strict=True):
            for sentence in document.sentences:
                words = [word for token in sentence.tokens for word in _place(token, text, offset)]
                for first in range(0, len(words), _LONGEST_SENTENCE):
                    yield words[first : first + _LONGEST_SENTENCE]

    def _tag_and_parse(self, sentences: list[list[_Word]]) -> list[list[Any]]:
        from stanza import Document

        document = Document(
            [[{"text": word[:_LONGEST_WORD]} for word, _ in sentence] for sentence in sentences]
        )
        document = self._pipeline(document, processors="pos,lemma,depparse")
        return [sentence.words for sentence in document.sentences]

    @cached_property
    def _models(self) -> "_Models":
        if importlib.util.find_spec("stanza") is None:
            raise FraudlangError(
                'stanza is not installed. Run `pip install ".[stanza]"` in the fraudlang '
                "checkout, or use --parser builtin."
            )
        language = self.language.strip().lower()
        try:
            if self.folder is None:
                return _official_models(language)
            return _folder_models(language, Path(self.folder).expanduser().absolute())
        except (AttributeError, KeyError, TypeError) as error:
            raise FraudlangError(
                f"The resources.json in {self.folder or 'the stanza cache'} is not laid out as "
                f"stanza's ({_cause(error)}). {_how_to_fetch(language)}"
            ) from error

    @cached_property
    def _pipeline(self) -> Any:
        models = self._models
        import stanza  # takes seconds, since it brings PyTorch

        try:
            return stanza.Pipeline(
                models.language,
                dir=str(models.folder),
                download_method=None,
                package=None,
                # The parser insists on lemmas. Without a lemmatizer, each word stands for its own.
                processors={} if "lemma_model_path" in models.files else {"lemma": "identity"},
                **{option: str(path) for option, path in models.files.items()},
            )
        except Exception as error:  # a damaged file can fail in any way inside PyTorch
            raise FraudlangError(
                f"stanza cannot load the models in {models.folder / models.language} "
                f"({_cause(error)}). They may be damaged, or made for another version of stanza. "
                f"{_how_to_fetch(models.language)}"
            ) from error


def _place(token: Any, text: str, offset: int) -> list[_Word]:
    """A token's words, each with the characters of `text` that it came from."""
    start = offset + token.start_char
    source = text[start : offset + token.end_char].rstrip()  # stanza may include a trailing space
    whole = (start, start + len(source))
    if len(token.words) < 2 or token.text == _OVERLONG_TOKEN:
        return [(" ".join(source.split()), whole)]
    pattern = r"\s*".join(f"({re.escape(word.text)})" for word in token.words)
    match = re.fullmatch(pattern, source.translate(_CONTROLS_TO_VISIBLE), re.IGNORECASE)
    if match is None:  # French `du` is `de` + `le`
        return [(word.text, whole) for word in token.words]
    return [(source[a:b], (start + a, start + b)) for a, b in match.regs[1:]]


def _dependencies(words: Sequence[Any], first: int) -> Iterator[tuple[int, int]]:
    """Each word's head and relation, for a sentence whose first word has the index `first`."""
    root = next(index for index, word in enumerate(words) if word.head == 0)
    for index, word in enumerate(words):
        if index == root:
            yield -1, ROOT
        else:
            # stanza chooses labels apart from heads, so it can call any word `root`.
            relation = relation_code(word.deprel)
            head = word.head - 1 if word.head else root
            yield first + head, relation_code("dep") if relation == ROOT else relation


@dataclass(frozen=True)
class _Models:
    """The files of one language's pipeline."""

    folder: Path
    language: str
    files: dict[str, Path]  # by the `stanza.Pipeline` option that takes each
    checksums: dict[Path, str]

    @property
    def digest(self) -> str:
        content = sorted((option, self.checksums[path]) for option, path in self.files.items())
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def _folder_models(language: str, folder: Path) -> _Models:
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
                f"name a default. Found: {', '.join(found) or 'none'}. {_how_to_fetch(language)}"
            )
    files = _model_files(folder / language, listing, packages)
    try:
        return _Models(folder, language, files, {path: _md5(path) for path in {*files.values()}})
    except OSError as error:
        raise FraudlangError(
            f"Cannot read the stanza model {error.filename} ({error.strerror}). "
            f"{_how_to_fetch(language)}"
        ) from error


def _official_models(language: str) -> _Models:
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
    return _Models(folder, language, files, checksums)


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


def _read_listing(language: str, folder: Path) -> tuple[str, dict[str, Any]]:
    """The language's own code (`fr` for `french`), and what resources.json says about it."""
    path = folder / "resources.json"
    try:
        index = json.loads(path.read_bytes())
        listings = {code: entry for code, entry in index.items() if isinstance(entry, dict)}
    except (OSError, ValueError) as error:
        raise FraudlangError(
            f"Cannot read {path}, the list of a folder's stanza models ({_cause(error)}). "
            f"{_how_to_fetch(language)}"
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
        with _silenced():
            yield
    except Exception as error:  # requests, the model hub's client and stanza share no base class
        raise FraudlangError(
            f"Could not download stanza's models for {language!r} ({_cause(error)}). Check the "
            f"connection, or use --parser builtin. {_how_to_fetch(language)}"
        ) from error


@contextmanager
def _silenced() -> Iterator[None]:
    """Keep stanza's log off the terminal, without changing it for a caller's own use of stanza."""
    logger = logging.getLogger("stanza")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level or logging.INFO)  # stanza's default, had it been imported first


def _how_to_fetch(language: str) -> str:
    return (
        'To get the models, run `python -c "import stanza; '
        f"stanza.download('{language}', model_dir='DIR')\"` on a machine with internet access, "
        "and pass that folder with --stanza-models DIR."
    )


def _cause(error: BaseException) -> str:
    """The gist of another library's error, on one line."""
    while error.__cause__ or error.__context__:
        error = error.__cause__ or error.__context__ or error
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    # Only the first sentence: PyTorch goes on to advise loading the file unsafely.
    return re.split(r"\.\s|\n", str(error).strip())[0][:200] or type(error).__name__
