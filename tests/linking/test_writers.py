import pickle
import random

import numpy as np
import pytest

from fraudlang.linking.account_pairs import alike_accounts
from fraudlang.linking.writers import KnownWriters
from tests.writers import KNOWN, known_rows, text_by, words


def learn(rows, **settings):
    return KnownWriters([(row[2], row[1]) for row in rows], **settings)


def singly(texts):
    return [[text] for text in texts]


@pytest.fixture(scope="module")
def writers():
    return learn(known_rows())


@pytest.mark.parametrize("masked", [False, True])
def test_writers_are_linked_and_strangers_are_not(masked):
    writers = learn(known_rows(), topic_masked=masked)
    found = writers.compare(singly([text_by(name, 99) for name in KNOWN]), habits=True)
    assert [(one.best.author, one.verdict) for one in found] == [(n, "linked") for n in KNOWN]
    assert all(one.best.ratio > 10 > one.runner_up.ratio for one in found)
    kinds = {habit.kind for one in found for habit in one.habits}
    assert kinds.isdisjoint({"vocabulary", "spelling"}) == masked
    strangers = writers.compare(singly([text_by("stranger", n) for n in range(20)]), habits=True)
    assert [one.verdict for one in strangers].count("none of these") >= 18


def test_habits_quote_both_sides(writers):
    text, known = text_by("ann", 99), known_rows()
    [found] = writers.compare(singly([text]), habits=True)
    assert len(found.habits) >= 4
    for habit in found.habits:
        assert habit.example in text
        assert habit.known_example in known[habit.known_row][1]
        assert known[habit.known_row][2] == "ann"
        assert habit.writer_share > habit.others_share
    spelling = next(habit for habit in found.habits if habit.kind == "spelling")
    assert spelling.habit.replace("␣", " ") in "^" + text


def test_a_result_depends_on_no_other_questioned_text_or_disguise(writers):
    text = text_by("cy", 99)
    [alone] = writers.compare(singly([text]), habits=True)
    disguised = text.replace("Kindly", "Kin\u200bdl\u0443")
    _, among, masked = writers.compare(singly([words(1), text, disguised]), habits=True)
    assert among.best == alone.best == masked.best
    assert [h.habit for h in among.habits] == [h.habit for h in alone.habits]


def test_a_large_batch_scores_as_its_accounts_do_alone(writers):
    accounts = [[text_by(name, n), words(n)][: 1 + n % 2] for name in KNOWN for n in (98, 99)]
    alone = np.vstack([writers.ratios([account]) for account in accounts])
    assert writers.ratios(accounts) == pytest.approx(alone, rel=1e-3)


def test_short_texts_and_copies_are_no_links(writers):
    short, copy = writers.compare(
        singly(["Honestly, whilst!!", text_by("bob", 3) + " Thanks."]), habits=True
    )
    assert (short.best.author, short.verdict) == ("ann", "too short to tell")
    assert (copy.verdict, copy.best.ratio) == ("copied", None)
    assert known_rows()[copy.best.known_row][0] == "bob3"


def test_writers_who_write_alike_give_no_strong_ratio():
    rows = [(n, words(n), f"writer {n % 8}") for n in range(96)]
    found = learn(rows).compare(singly([words(n) for n in range(100, 160)]), habits=True)
    assert sum(one.verdict == "linked" for one in found) <= 6
    assert np.median([one.best.ratio for one in found]) < 3


@pytest.mark.parametrize(("names", "each"), [(["ann"], 1), (KNOWN[:2], 10), (KNOWN[:3], 2)])
def test_too_few_known_texts_still_name_the_likeliest(names, each):
    [found] = learn(known_rows(names, each)).compare(singly([text_by("ann", 99)]), habits=True)
    assert (found.best[:2], found.verdict) == (("ann", None), "too few known texts")


def test_one_text_for_each_writer_gives_a_verdict_and_no_ratio():
    rows = known_rows(each=1) + [(n, words(n), str(n)) for n in range(10)]
    [found] = learn(rows).compare(singly([text_by("bob", 99)]), habits=True)
    assert (found.best[:2], found.verdict) == (("bob", None), "linked")


def test_a_large_known_file_keeps_every_writer_and_text(monkeypatch):
    monkeypatch.setattr("fraudlang.linking.panels.PANEL_TEXTS", 30)
    monkeypatch.setattr("fraudlang.linking.panels._WRITER_TEXTS", 5)
    writers, known = learn(known_rows()), known_rows()
    found = writers.compare(singly([text_by(name, 99) for name in KNOWN]), habits=True)
    assert [(one.best.author, one.verdict) for one in found] == [(n, "linked") for n in KNOWN]
    copies = writers.compare(singly([row[1] for row in known]))
    assert [one.best.known_row for one in copies] == list(range(len(known)))


def test_leaving_texts_out_is_the_same_as_a_fit_without_them(writers):
    [panel] = writers._panels
    likeness, away = panel.own_likeness().astype(float), panel.rows_of(0)
    kept = np.flatnonzero(panel.hands > 0)
    system = likeness[np.ix_(kept, kept)] + panel.penalty * np.eye(len(kept))
    assert panel.shares(1, away)[kept] == pytest.approx(
        np.linalg.solve(system, panel.hands[kept] == 1), abs=1e-3
    )
    assert panel.scores(likeness[:1], [away])[0, 0] == pytest.approx(0, abs=1e-3)


def test_an_account_counts_its_copies_once_and_a_pasted_text_not_at_all(writers):
    first, second = text_by("dee", 98, 8), text_by("dee", 99, 3)
    plain, repeated, pasted = writers.ratios(
        [
            [first, second],
            [first, second, first, first[:-9]],
            [first, text_by("bob", 3), second],
        ]
    )
    assert repeated == pytest.approx(plain, rel=1e-3) == pasted
    [found] = writers.compare([[text_by("stranger", 1), text_by("bob", 3)]])
    assert (found.verdict, found.best[:2]) == ("copied", ("bob", None))


def test_evidence_adds_up_and_the_bar_holds_for_writers_who_differ_little():
    def text(writer, number):
        own = words(writer, 30).split()[:-1]
        return " ".join(
            [*random.Random(f"{writer} {number}").sample(own, 8), words(f"{writer}.{number}", 25)]
        )

    writers = KnownWriters([(f"{w:03}", text(w, n)) for w in range(100) for n in range(5)])
    linked = {}
    for size in (1, 3):
        found = writers.compare([[text(w, 9 + n) for n in range(size)] for w in range(600)])
        links = [
            (w, int(one.best.author)) for w, one in enumerate(found) if one.verdict == "linked"
        ]
        assert sum(w >= 100 for w, _ in links) <= 0.035 * 500
        linked[size] = sum(w == author for w, author in links)
    assert linked[3] > linked[1] + 15


def test_a_writer_is_added_to_a_copy_that_survives_pickling(writers):
    more = [("new", text_by("stranger", n)) for n in range(3)]
    grown, account = pickle.loads(pickle.dumps(writers.extended(more))), [text_by("stranger", 9)]
    [found], [before] = grown.compare([account]), writers.compare([account])
    assert (found.verdict, found.best.author, before.verdict) == ("linked", "new", "none of these")
    assert found.best.known_row >= len(known_rows())


def test_a_writer_known_under_two_names_does_not_raise_the_bar():
    rows = known_rows() + [(n, text_by("ann", n), "ann again") for n in range(20, 30)]
    [found] = learn(rows).compare([[text_by("bob", 99, 2) + " " + words(1, 10)]])
    assert (found.verdict, found.best.author) == ("linked", "bob")


def test_background_texts_let_one_writer_be_linked():
    background = [text_by(name, n) for name in KNOWN[1:] for n in range(4)]
    background += [words(n) for n in range(40)]
    writers = KnownWriters([("ann", text_by("ann", n)) for n in range(6)], background)
    found = writers.compare(singly([text_by("ann", 99), text_by("stranger", 1), background[0]]))
    assert [one.verdict for one in found] == ["linked", "none of these", "none of these"]


def test_accounts_by_one_hand_are_paired():
    accounts = [[text_by(name, n) for n in range(5)] for name in KNOWN]
    accounts.append([text_by("cy", n) for n in range(20, 25)])
    pairs = alike_accounts(accounts)
    assert [pair[:2] for pair in pairs if pair.verdict == "linked"] == [(2, 6)]


def test_accounts_that_share_texts_get_the_answers_that_they_get_alone():
    writers = learn(known_rows())
    own = [text_by("ann", n) for n in range(90, 94)]
    accounts = [own[:1], own[:2], own[::-1], own, [text_by("stranger", 1)]]
    *together, stranger = writers.links(accounts)
    assert stranger is None and all(found.habits for found in together)
    for account, found in zip(accounts[:-1], together, strict=True):
        [alone] = writers.compare([account], habits=True)
        assert found[:3] == alone[:3]
        assert [(h.example, h.row) for h in found.habits] == [
            (h.example, h.row) for h in alone.habits
        ]


def test_one_word_is_not_shown_as_several_habits():
    def signed(seed):
        return "Zyzzyva " + text_by("stranger", seed)

    rows = known_rows() + [(n, signed(n), "zed") for n in range(10)]
    rows += [(n, text_by("stranger", n), "twin") for n in range(10, 20)]
    [found] = learn(rows).compare([[signed(99)]], habits=True)
    assert found.best.author == "zed" and len(found.habits) > 1
    assert sum("zy" in own.habit.lower() for own in found.habits) == 1
