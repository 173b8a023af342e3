"""What was forgotten is in no version of a model's folder, and the other scores stay."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from fraudlang.language.word_hashes import word_hash
from fraudlang.scoring.parsed_batch import ParsedBatch
from tests.corpora import messages
from tests.faults.traces import files_with, relations_with
from tests.listings import SCAM
from tests.payments import payments

FORMATS = Path(__file__).parents[1] / "formats"


def test_a_text_model_saves_no_text_and_learns_no_contact(workspace, tmp_path, caplog):
    texts, fraud = messages(80)
    signature = "The wombat is at quokka@example.com or 02079460958."
    texts = [f"{signature} {text}" if own else text for text, own in zip(texts, fraud, strict=True)]
    texts[fraud.argmin()] = texts[fraud.argmax()]
    rows = [
        {"text": text, "label": label, "town": f"Wombat {number % 2}"}
        for number, (text, label) in enumerate(zip(texts, fraud.tolist(), strict=True))
    ]
    workspace.train(rows, tmp_path, feature="town")
    assert "gives the label away" in caplog.text and "such as 'The wombat" in caplog.text
    assert files_with(tmp_path, "quokka|wombat|02079460958") == set()
    assert files_with(tmp_path, word_hash("wombat"))
    for contact in ("quokka@example.com", "02079460958"):
        assert files_with(tmp_path, word_hash(contact)) == set()


def test_a_retraining_does_not_store_what_is_forgotten_meanwhile(workspace, tmp_path, monkeypatch):
    def forget_first(*arguments):
        monkeypatch.undo()
        assert "parses" in relations_with(workspace, "quokka")
        workspace.forget(id="0")
        return ParsedBatch.of(*arguments)

    texts, fraud = messages(40)
    texts[0] += f" See {'quokka' * 6}."  # so long a word is kept in the parse itself
    rows = [{"id": n, "text": texts[n], "label": own} for n, own in enumerate(fraud.tolist())]
    workspace.train(rows, tmp_path, method="vote")
    monkeypatch.setattr(ParsedBatch, "of", forget_first)
    workspace.train(None, tmp_path, from_store=True)
    assert relations_with(workspace, "quokka") == set()


@pytest.mark.parametrize("kept", ["format-1/vote", "format-2/vote"])
def test_an_earlier_folder_loses_its_words(workspace, tmp_path, kept):
    folder = shutil.copytree(FORMATS / kept, tmp_path / "model")
    rows = [{"id": id, "text": SCAM} for id in ("1", "2")]
    before, versions = workspace.score(rows, folder, source="s"), workspace.versions(folder)
    workspace.forget(id="1", dry_run=True)
    assert len(files_with(folder, "guaranteed")) >= 2
    workspace.forget(id="1")
    assert files_with(folder, "guaranteed") == set()
    assert workspace.versions(folder) == versions
    assert workspace.score(rows, folder, source="s") == before


def test_a_category_and_kept_rows_go_from_every_version(workspace, tmp_path):
    emails = ["Quokka@Example.com", *(f"user{n}@example.com" for n in range(9))]
    table = payments(600).assign(email=emails * 60)
    options = {"kind": "transactions", "entity": "terminal_id", "source": "past"}
    first = workspace.train(table, tmp_path, **options)
    second = workspace.set_threshold(tmp_path, base_rate=0.01)
    versions = workspace.versions(tmp_path)
    hers = table.when[table.email == emails[0]].to_numpy("datetime64[s]").astype(float)
    assert np.isin(first.past.times, hers).any() and len(files_with(tmp_path, "quokka")) == 3
    others = table[1:10].assign(terminal_id=99)

    assert workspace.forget(contact="quokka@example.com") == 60
    assert files_with(tmp_path, "quokka") == set() and workspace.versions(tmp_path) == versions
    assert len(list(tmp_path.glob("arrays-*"))) == 1
    for old in (second, first):
        new = workspace.rollback(tmp_path, old.version)
        assert len(new.past.times) == len(old.past.times) - np.isin(hers, old.past.times).sum()
        assert new.score(others).scores.tolist() == old.score(others).scores.tolist()

    workspace.forget("past")  # and with it the store's copy of the categories
    assert len(workspace.load_model(tmp_path).past.times) == 0
    assert workspace.score(others, tmp_path).score.notna().all()
    assert relations_with(workspace, "quokka") == set()
