"""Packed parses and evidence read back exactly, in Python and in SQL."""

import numpy as np
import pytest

from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.scheme import RELATIONS, TAGS
from fraudlang.records import Event
from fraudlang.store.event_saving import save_events
from fraudlang.store.parses import find_parses, save_parses
from fraudlang.store.runs import begin_run

ARRAYS = ("starts", "ends", "heads", "relations", "tags", "sentence_starts")


def random_parse(random, count):
    """It has long words, wide gaps, far heads, and words that differ from the text or overlap."""
    text, words, starts, ends = "", [], [], []
    for _ in range(count):
        if words and random.random() < 0.03:  # as stanza splits one token
            words.append('a "part"\\u0000')
            starts.append(starts[-1])
            ends.append(ends[-1])
            continue
        text += " " * random.choice([0, 1, 1, 1, 3, 4, 300])
        word = "".join(random.choice(list("abéЖ中😀"), random.choice([1, 2, 5, 9, 31, 32, 400])))
        words.append("plain" if random.random() < 0.05 else word)
        starts.append(len(text))
        ends.append(len(text := text + word))
    heads = np.clip(np.arange(count) + random.integers(-34, 35, count), 0, count - 1)
    heads[heads == np.arange(count)] = -1
    labels = (random.integers(len(own), size=count) for own in (RELATIONS, TAGS))
    sentences = np.flatnonzero((random.random(count) < 0.1) | (np.arange(count) == 0))
    return Parse(text, words, np.array(starts), np.array(ends), heads, *labels, sentences)


def random_parses():
    random = np.random.default_rng(0)
    return [random_parse(random, count) for count in (1, 2, 3, 40, 41, 600)]


def dependencies(parse):
    """Give what the view of that name should show."""
    return [
        {
            "relation": RELATIONS[parse.relations[n]],
            "head": None if head < 0 else parse.words[head],
            "dependent": parse.words[n],
            "head_pos": None if head < 0 else TAGS[parse.tags[head]],
            "dependent_pos": TAGS[parse.tags[n]],
            "sentence_number": (parse.sentence_starts <= n).sum(),
            "word_number": n + 1,
            "start_char": parse.starts[n],
            "end_char": parse.ends[n],
        }
        for n, head in enumerate(parse.heads)
    ]


def test_any_parse_reads_back_whole(workspace):
    parses, run = random_parses(), begin_run(workspace.store, "parse", None, "site")
    events = [Event(str(n), True, own.text, {}) for n, own in enumerate(parses)]
    texts = [own.text for own in parses]
    with run.loading() as connection:
        save_parses(connection, parses, "builtin-1")
        save_events(connection, run, events, texts, "builtin-1", None)
        found = find_parses(connection, texts, "builtin-1")
        assert not find_parses(connection, texts, "builtin-2")
    for number, parse in enumerate(parses):
        assert found[parse.text].words == parse.words
        for name in ARRAYS:
            assert getattr(found[parse.text], name).tolist() == getattr(parse, name).tolist()
        names = ", ".join((expected := dependencies(parse))[0])
        query = f"select {names} from dependencies where event_id = '{number}' order by word_number"
        assert workspace.sql(query) == expected


@pytest.mark.parametrize("size", [4, 8])
def test_floats_read_back_exactly(workspace, size):
    numbers = np.frombuffer(np.random.default_rng(0).bytes(500 * size), f">f{size}")
    limits = np.finfo(f"f{size}")
    edges = [0, 1, -1, limits.max, limits.min, limits.smallest_subnormal, limits.smallest_normal]
    numbers = np.append(numbers[np.isfinite(numbers)], edges).astype(f">f{size}")
    query = f"select unnest(unpack_floats('\\x{numbers.tobytes().hex()}', {size})) as number"
    assert [row["number"] for row in workspace.sql(query)] == numbers.tolist()
