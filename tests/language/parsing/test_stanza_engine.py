"""The real stanza library, on the tiny pipeline of `tests/tiny_stanza.py`."""

import hashlib
import importlib.metadata
import json
import random
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from fraudlang.errors import FraudlangError
from fraudlang.language.parsing import stanza_engine
from fraudlang.language.parsing.scheme import RELATIONS, ROOT, TAGS
from fraudlang.language.parsing.stanza_engine import StanzaEngine
from tests import tiny_stanza

SENTENCE = "Pay the fee today."
WORDS = ["Pay", "the", "fee", "today", "."]


@pytest.fixture(scope="module")
def engine(stanza_models):
    return StanzaEngine(folder=stanza_models)


@pytest.fixture
def models(stanza_models, tmp_path):
    """A copy that a test may damage."""
    return shutil.copytree(stanza_models, tmp_path / "my models")


def parse(engine, text=SENTENCE):
    return engine.parse(text, [(0, len(text))])


def joined(texts):
    """One text, and the pieces of it that are `texts`."""
    ends = np.cumsum([len(text) for text in texts]).tolist()
    return "".join(texts), list(zip([0, *ends], ends, strict=False))


def covered(parsed):
    return [parsed.text[a:b] for a, b in zip(parsed.starts, parsed.ends, strict=True)]


def assert_well_formed(parsed):
    spans = dict.fromkeys(zip(parsed.starts, parsed.ends, strict=True))
    kept = "".join(parsed.text[start:end] for start, end in spans)
    assert "".join(kept.split()) == "".join(parsed.text.split())
    assert all(word and word == " ".join(word.split()) for word in parsed.words)
    assert all(source == source.strip() for source in covered(parsed))
    assert ((parsed.heads == -1) == (parsed.relations == ROOT)).all()
    for sentence in parsed.sentences():
        heads = parsed.heads[sentence].tolist()
        assert heads.count(-1) == 1
        assert all(head in sentence for head in heads if head != -1)


def failure(engine):
    with pytest.raises(FraudlangError) as raised:
        parse(engine)
    assert "\n" not in str(raised.value)
    return raised.value.for_command


def test_parses_two_sentences(engine):
    parsed = parse(engine, "Pay the fee today. We sell cheap tickets.")
    assert parsed.words == covered(parsed) == [*WORDS, "We", "sell", "cheap", "tickets", "."]
    assert parsed.sentence_starts.tolist() == [0, 5]
    assert parsed.heads.tolist() == [-1, 2, 0, 0, 0, 6, -1, 8, 6, 6]
    assert [TAGS[tag] for tag in parsed.tags[:5]] == ["VERB", "DET", "NOUN", "NOUN", "PUNCT"]
    # The model says `obl:tmod`, a subtype that the scheme lacks.
    assert [RELATIONS[r] for r in parsed.relations[:5]] == ["root", "det", "obj", "obl", "punct"]
    for name in ("starts", "ends", "heads", "relations", "tags", "sentence_starts"):
        assert getattr(parsed, name).dtype == np.int32


def test_offsets_are_into_the_whole_text_and_sentences_end_with_their_piece(engine):
    parsed = engine.parse("🎉 skipped Pay the fee today.", [(10, 17), (18, 28)])
    assert parsed.starts[0] == 10
    assert "".join(covered(parsed)) == "Paythefeetoday."
    assert 18 in parsed.starts[parsed.sentence_starts]


def test_no_pieces_need_no_models(tmp_path):
    parsed = StanzaEngine(folder=tmp_path).parse(" ", [])
    assert parsed.words == parsed.sentences() == []
    assert parsed.heads.shape == (0,)
    assert parsed.heads.dtype == np.int32


def test_many_pieces(engine):
    parsed = engine.parse(*joined([SENTENCE] * 1001))
    assert parsed.words == covered(parsed) == WORDS * 1001
    assert parsed.heads[-5:].tolist() == [-1, 5002, 5000, 5000, 5000]


@pytest.mark.parametrize(
    ("text", "words", "sources"),
    [
        ("You are gonna win!", "You are gon na win !", "You are gon na win !"),
        ("John's band plays tonight.", *["John 's band plays tonight ."] * 2),
        ("Il parle du concert.", "Il parle de le concert .", "Il parle du du concert ."),
    ],
)
def test_multi_word_tokens_land_on_their_characters(engine, text, words, sources):
    parsed = engine.parse(*joined([SENTENCE, text]))
    assert parsed.words[5:] == words.split()
    assert covered(parsed)[5:] == sources.split()


def test_words_expanded_in_another_case_keep_the_case_of_the_text():
    words = [SimpleNamespace(text="gon"), SimpleNamespace(text="na")]
    token = SimpleNamespace(text="GoNNa", start_char=0, end_char=5, words=words)
    assert stanza_engine._place(token, "a GoNNa", 2) == [("GoN", (2, 5)), ("Na", (5, 7))]


def test_a_very_long_token_is_kept(engine):
    link = "https://example.com/" + "a" * 1900  # stanza never splits a URL
    parsed = parse(engine, f"Pay the fee {link} today.")
    assert any(link in word for word in parsed.words)
    assert_well_formed(parsed)


def test_an_endless_sentence_is_cut(engine):
    parsed = parse(engine, "the fee " * 250)
    assert max(map(len, parsed.sentences())) <= 250
    assert_well_formed(parsed)


def test_awkward_text_loses_nothing(engine):
    parts = [*"\t\n\r\0\x1c\x80\x85\x97\xa0\u200b\u2028_#|=\\é中🎉.!", " ", " ", "\n\n", "<UNK>"]
    parts += ["<PAD>", "gonna", "du", "John's", "a@example.com", "the fee", "5 000"]
    choose = random.Random(0)
    texts = ["".join(choose.choices(parts, k=choose.randint(1, 12))) for _ in range(300)]
    texts = [text for text in [*texts, *parts] if text.strip()]
    assert_well_formed(engine.parse(*joined(texts)))


def test_threads_share_one_engine(stanza_models):
    with ThreadPoolExecutor(4) as pool:
        parses = pool.map(partial(parse, StanzaEngine(folder=stanza_models)), [SENTENCE] * 8)
    assert [parsed.heads.tolist() for parsed in parses] == [[-1, 2, 0, 0, 0]] * 8


def test_version_is_cheap_and_parsing_is_silent(stanza_models):
    script = f"""
import sys
from fraudlang.language.parsing.stanza_engine import StanzaEngine
engine = StanzaEngine(folder=sys.argv[1])
engine.version
print("torch" in sys.modules, engine.parse({SENTENCE!r}, [(0, 18)]).words)
"""
    run = subprocess.run([sys.executable, "-c", script, stanza_models], capture_output=True)
    assert (run.stdout.decode().strip(), run.stderr) == (f"False {WORDS}", b"")


def test_version_follows_content_not_location(engine, models):
    assert StanzaEngine("English", models).version == engine.version
    with (models / "en/pos/tiny.pt").open("ab") as file:
        file.write(b"\0")
    assert StanzaEngine("en", models).version != engine.version


def test_version_follows_the_language_and_stanza(engine, models, monkeypatch):
    (models / "en").rename(models / "fr")
    (models / "resources.json").write_text('{"fr": {}}')
    assert StanzaEngine("fr", models).version == engine.version.replace("-en-", "-fr-")
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "9.9")
    assert engine.version.startswith("stanza-9.9-en-")


def test_word_vectors_are_needed_and_count_towards_the_version(models):
    needs = {"dependencies": [{"model": "pretrain", "package": "vectors"}]}
    (models / "resources.json").write_text(json.dumps({"en": {"pos": {"tiny": needs}}}))
    assert "vectors.pt" in failure(StanzaEngine(folder=models))
    (models / "en/pretrain").mkdir()
    versions = set()
    for content in ("old", "new"):
        (models / "en/pretrain/vectors.pt").write_text(content)
        versions.add(StanzaEngine(folder=models).version)
    assert len(versions) == 2


def test_a_bare_folder_without_mwt_works_offline(models, monkeypatch):
    (models / "resources.json").write_text('{"en": {}}')
    shutil.rmtree(models / "en/mwt")
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
    parsed = parse(StanzaEngine(folder=models), "You are gonna win!")
    assert parsed.words == ["You", "are", "gonna", "win", "!"]


def test_a_lemmatizer_is_used_where_there_is_one(engine, models):
    from stanza.models import lemmatizer

    treebank = str(models / "corpus/conllu")
    lemmatizer.main(
        ["--dict_only", "--shorthand", "en_tiny", "--train_file", treebank, "--eval_file", treebank]
        + ["--save_dir", str(models / "en/lemma"), "--save_name", "tiny.pt"]
    )
    with_lemmas = StanzaEngine(folder=models)
    assert parse(with_lemmas).heads.tolist() == [-1, 2, 0, 0, 0]
    assert not with_lemmas._pipeline.processors["lemma"].use_identity
    assert with_lemmas.version != engine.version


def test_stanza_not_installed(stanza_models, monkeypatch):
    monkeypatch.setitem(sys.modules, "stanza", None)
    assert 'pip install ".[stanza]"' in failure(StanzaEngine(folder=stanza_models))


def test_a_language_that_the_folder_lacks(stanza_models):
    assert "no language 'fr'. Give --language one of: en." in failure(
        StanzaEngine("fr", stanza_models)
    )


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("resources.json", None, "resources.json"),
        ("resources.json", "<html>", "resources.json"),
        ("resources.json", "[]", "resources.json"),
        ("resources.json", '{"en": {"packages": 1}}', "resources.json"),
        ("en/depparse/tiny.pt", None, "depparse"),
        ("en/mwt/tiny.pt", None, "mwt"),
        ("en/pos/tiny.pt", "not a model", "damaged"),
        ("en/tokenize/tiny.pt", "", "damaged"),
    ],
)
def test_a_broken_folder(models, name, content, expected):
    (models / name).unlink()
    if content is not None:
        (models / name).write_text(content)
    message = failure(StanzaEngine(folder=models))
    assert expected in message
    assert str(models) in message
    assert "--stanza-models DIR" in message


def test_several_models_need_a_default(engine, models):
    (models / "en/pos/other.pt").write_text("another tagger")
    assert StanzaEngine(folder=models).version == engine.version
    (models / "resources.json").write_text('{"en": {}}')
    assert "Found: other, tiny." in failure(StanzaEngine(folder=models))


@pytest.fixture
def port(tmp_path, monkeypatch):
    """A loopback port, not yet listening, that stands in for Stanford's servers."""
    from stanza.resources import common

    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(common, "DEFAULT_MODEL_DIR", str(tmp_path / "cache"))
        monkeypatch.setattr(common, "DEFAULT_RESOURCES_URL", url)
        monkeypatch.setattr(common, "DEFAULT_RESOURCES_VERSION", "test")
        monkeypatch.setattr(common, "DEFAULT_MODEL_URL", url + "/{lang}/{filename}")
        yield port


@pytest.fixture
def requested(port, models):
    """Serve `models` on the port, and collect the paths that are asked for."""
    index = json.loads((models / "resources.json").read_text())
    for path in models.glob("en/*/tiny.pt"):
        index["en"][path.parent.name]["tiny"]["md5"] = hashlib.md5(path.read_bytes()).hexdigest()
    index["en"]["packages"]["default"] |= {"lemma": "identity", "ner": "unneeded"}
    index |= {"url": "unused", "my": {"packages": {"default": {"tokenize": "tiny"}}}}
    (models / "resources_test.json").write_text(json.dumps(index))
    paths = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            paths.append(self.path)

    handler = partial(Handler, directory=models)
    with ThreadingHTTPServer(port.getsockname(), handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = port
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield paths
        server.shutdown()


def test_official_models_are_downloaded_once(engine, requested):
    assert parse(StanzaEngine()).words == WORDS
    assert requested == [
        "/resources_test.json",
        *(f"/en/{processor}/tiny.pt" for processor in tiny_stanza.PROCESSORS),
    ]
    requested.clear()
    again = StanzaEngine()
    assert (parse(again).words, again.version, requested) == (WORDS, engine.version, [])


def test_an_upgrade_fetches_its_own_list_and_works_without(requested, models, monkeypatch, caplog):
    parse(StanzaEngine())
    monkeypatch.setattr("stanza.resources.common.DEFAULT_RESOURCES_VERSION", "next")
    assert parse(StanzaEngine()).words == WORDS
    assert "that of an older version" in caplog.text
    (models / "resources_test.json").rename(models / "resources_next.json")
    requested.clear()
    parse(StanzaEngine()), parse(StanzaEngine())
    assert requested == ["/resources_next.json"]


@pytest.mark.parametrize("name", ["resources_test.json", "en/pos/tiny.pt"])
def test_a_spoilt_download_is_made_good_on_the_next_run(requested, models, name):
    content = (models / name).read_bytes()
    (models / name).write_text("<html>Sign in to the Wi-Fi</html>")
    assert "Could not download" in failure(StanzaEngine())
    (models / name).write_bytes(content)
    assert parse(StanzaEngine()).words == WORDS


def test_a_refused_download_says_what_to_do(port):
    message = failure(StanzaEngine("fr"))
    assert "Could not download stanza's models for 'fr'" in message
    assert "stanza.download('fr', model_dir='DIR')" in message
    assert "--stanza-models DIR" in message


def test_a_silent_server_is_given_up_on(port, monkeypatch):
    port.listen()
    monkeypatch.setattr("fraudlang.language.parsing.stanza_models._INDEX_TIMEOUT_SECONDS", 0.1)
    assert "timed out" in failure(StanzaEngine())


def test_an_unknown_language_is_named_before_any_download(requested):
    assert "no language 'elvish'" in failure(StanzaEngine("elvish"))
    assert requested == []


def test_a_language_with_no_parser(requested):
    assert "no dependency parser for 'my'" in failure(StanzaEngine("my"))
