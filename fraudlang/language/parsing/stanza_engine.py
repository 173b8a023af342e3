"""Parsing with Stanford's stanza, in any of its languages."""

import importlib.metadata
import re
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.language.parsing.parse import Parse, Span
from fraudlang.language.parsing.scheme import ROOT, relation_code, tag_code
from fraudlang.language.parsing.stanza_models import (
    Models,
    find_models,
    gist,
    how_to_fetch,
    silenced,
)

_PIECES_PER_BATCH = 200  # stanza keeps several Python objects per word
_LONGEST_SENTENCE = 250  # words: the parser's memory grows with the square of this
_LONGEST_WORD = 100  # characters that the networks see; the parse keeps the whole word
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
            with self._lock, silenced():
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
    def _models(self) -> Models:
        return find_models(self.language, self.folder)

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
                f"({gist(error)}). They may be damaged, or made for another version of stanza. "
                f"{how_to_fetch(models.language)}"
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
