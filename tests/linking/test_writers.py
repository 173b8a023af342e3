import pytest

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


def test_one_word_is_not_shown_as_several_habits():
    def signed(seed):
        return "Zyzzyva " + text_by("stranger", seed)

    rows = known_rows() + [(n, signed(n), "zed") for n in range(10)]
    rows += [(n, text_by("stranger", n), "twin") for n in range(10, 20)]
    [found] = learn(rows).compare([[signed(99)]], habits=True)
    assert found.best.author == "zed" and len(found.habits) > 1
    assert sum("zy" in own.habit.lower() for own in found.habits) == 1
