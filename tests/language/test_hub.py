"""Downloading an encoder, from a hub on loopback."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.language.encoders import EXTERNAL, tiny_encoder
from tests.listings import ROOT

COMMIT = "c" * 40
# The hub's client reads its address once, so it runs in a process of its own.
CLIENT = """
import sys, time
from fraudlang import FraudlangError
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.pretrained.encoder import Encoder
time.sleep = lambda seconds: None
sys.modules["transformers"] = None
try:
    found = Encoder.find(sys.argv[1])
    print(found.revision, found.encode(Parser().parse(["Pay now."]))[0].sentence_vectors.shape)
except FraudlangError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        name = self.path.split("/", 5)[-1]
        file = self.server.folder / name
        known = self.path.startswith("/team/tiny/resolve/")
        content = file.read_bytes() if known and file.is_file() else b""
        self.send_response(200 if content else 404)
        if not content and not self.server.is_mirror:
            self.send_header("X-Error-Code", "EntryNotFound" if known else "RepoNotFound")
        if content or not self.server.is_mirror:
            self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[:1000] if name == self.server.dropped else content)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    (inner := tmp_path / "served/onnx").mkdir(parents=True)
    (tiny_encoder(inner, **EXTERNAL) / "tokenizer.json").move_into(inner.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.dropped, server.asked = inner.parent, None, []
        server.is_mirror = False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def fetch(hub, name="team/tiny"):
    settings = {key: value for key, value in os.environ.items() if not key.startswith("HF_")} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(hub.folder.parent / "cache"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "no_proxy": "127.0.0.1",
    }
    command = [sys.executable, "-c", CLIENT, name]
    done = subprocess.run(command, env=settings, cwd=ROOT, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.stdout.strip()


def test_a_dropped_download_is_explained_and_the_next_one_is_whole_and_kept(hub):
    hub.dropped = "onnx/model.onnx_data"
    assert fetch(hub).startswith("Could not download team/tiny (peer closed connection")
    hub.dropped = None
    assert fetch(hub) == f"{COMMIT} (1, 32)"
    hub.asked.clear()
    assert fetch(hub) == f"{COMMIT} (1, 32)"
    assert hub.asked == []


def test_an_unknown_name_is_not_taken_for_a_failed_download(hub):
    assert fetch(hub, "team/typo").startswith("team/typo is no folder, or Hugging Face model")


def test_a_file_that_a_mirror_lacks_is_not_taken_for_a_failed_download(hub):
    hub.is_mirror = True
    (hub.folder / "onnx/model.onnx").unlink()
    for file in ("config.json", "model.safetensors"):
        (hub.folder / file).write_text("{}")
    assert "pip install '.[encoders]'" in fetch(hub)
