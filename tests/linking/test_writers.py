import numpy as np
import pytest

from fraudlang.language.dependencies import Dependencies
from fraudlang.language.parsing.parser import Parser
from fraudlang.linking.account_pairs import alike_accounts
from fraudlang.linking.profiles import CUTS, Profiles, Vocabulary
from fraudlang.linking.traits import find_traits
from fraudlang.linking.writers import KnownWriters
from tests.writers import KNOWN, known_rows, text_by, words

parse = Parser().parse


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
    assert kinds.isdisjoint({"vocabulary", "spelling", "subject"}) == masked
    strangers = writers.compare(singly([text_by("stranger", n) for n in range(20)]), habits=True)
    assert [one.verdict for one in strangers].count("none of these") >= 18


def test_habits_quote_both_sides(writers):
    text, known = text_by("ann", 99), known_rows()
    [found] = writers.compare(singly([text]), habits=True)
    assert len(found.habits) >= 5
    for habit in found.habits:
        assert habit.example in text
        assert habit.known_example in known[habit.known_row][1]
        assert known[habit.known_row][2] == "ann"
        assert habit.kind == "subject" or habit.writer_share > habit.others_share
    spelling = next(habit for habit in found.habits if habit.kind == "spelling")
    assert spelling.habit.replace("␣", " ") in text


def test_a_result_depends_on_no_other_questioned_text_or_disguise(writers):
    text = text_by("cy", 99)
    [alone] = writers.compare(singly([text]), habits=True)
    disguised = text.replace("Kindly", "Kin\u200bdl\u0443")
    _, among, masked = writers.compare(singly([words(1), text, disguised]), habits=True)
    assert among.best == alone.best == masked.best
    assert [h.habit for h in among.habits] == [h.habit for h in alone.habits]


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


def test_a_large_known_file_keeps_every_writer(monkeypatch):
    monkeypatch.setattr("fraudlang.linking.writers.MOST_TEXTS", 30)
    found = learn(known_rows()).compare(singly([text_by(name, 99) for name in KNOWN]), habits=True)
    assert [one.best.author for one in found] == KNOWN
    assert all(one.best.known_row % 10 >= 5 for one in found)


def test_trials_score_a_whole_text_as_linking_does():
    traits = find_traits(Dependencies(parse([words(1, 100), words(2, 7)])), False)
    profiles = Profiles.of(traits, 2, Vocabulary.of([traits], 2, 10**6), new=False)
    values = profiles.values()
    assert values.multiply(values).sum(axis=1) == pytest.approx(1, abs=1e-4)
    scores = profiles.scores_by_cut(np.arange(2), values.T.toarray())
    assert scores[:, -1] == pytest.approx((values @ values.T).toarray(), abs=1e-4)
    assert (np.diff(scores[0, CUTS <= 128, 0]) > 0).all()


def test_accounts_by_one_hand_are_paired():
    accounts = [[text_by(name, n) for n in range(5)] for name in KNOWN]
    accounts.append([text_by("cy", n) for n in range(20, 25)])
    pairs = alike_accounts(accounts)
    assert [pair[:2] for pair in pairs if pair.verdict == "linked"] == [(2, 6)]
