"""Ids and descriptions that must come through every command on events whole."""

import unicodedata

import conllu
import pandas as pd
import pytest

import fraudlang
from tests.hard_cases.commands import each
from tests.hard_cases.running import refusal, run
from tests.hard_cases.samples import EVENTS, KNOWN, ODD_IDS, QUESTIONED
from tests.listings import HONEST, LABELS, SCAM, TEXTS, column

AWKWARD = "a\0b C:\\200\n\\.\n=1+1 '; DROP TABLE events; -- 100%s"
BLANK = ["", "<p>&nbsp;</p><script>Pay now</script>"]
RUSSIAN = "Дорогой друг, переведите деньги сегодня."


def with_rows(table, ids, texts, **others):
    added = pd.DataFrame({"id": ids, "text": texts, **others})
    return pd.concat([table, added], ignore_index=True)


def marked_up(text):
    """As a reader sees it, this is the same text."""
    return f"<script>x < y</script><ul><li>{text.replace(' ', '&amp;nbsp;', 1)}<br></ul>"


def disguised(text):
    return text.replace("the", "t\u200bh\u0435").replace("a ", "𝐚 ")


def documents(parsed):
    """The id and the sentences of each."""
    found = []
    for sentence in conllu.parse(parsed):
        if "newdoc id" in sentence.metadata:
            found.append((sentence.metadata["newdoc id"], []))
        found[-1][1].append(sentence)
    return found


def sentences_of(command, text):
    ((_, sentences),) = documents(command(pd.DataFrame({"id": ["a"], "text": [text]})))
    return sentences


@each("train", "link")
def test_ids_and_texts_are_stored_as_typed(command):
    stored = {id: text for id, text, _ in command.clean["events"]}
    assert stored == dict(zip(EVENTS.id, EVENTS.text, strict=True))


@each("label")
def test_verdicts_reach_ids_as_typed(command):
    assert command.clean == dict(zip(EVENTS.id, EVENTS.label == "1", strict=True))
    assert command(EVENTS[:1]) == {"007": True}


@each("link questioned")
def test_ids_and_writers_are_linked_as_typed(command):
    assert [row["id"] for row in command.clean] == list(QUESTIONED.id)
    assert [row["author"] for row in command.clean] == ["Renée", "007", "NA"]
    assert command.clean[0]["nearest_id"] in ODD_IDS


@each("parse")
def test_every_event_with_text_is_a_document(command):
    table = with_rows(EVENTS, ["007", "blank", "markup"], [AWKWARD, *BLANK])
    found = documents(command(table))
    assert [id for id, _ in found] == [*EVENTS.id, "007"]
    texts = [" ".join(sentence.metadata["text"] for sentence in own) for _, own in found]
    assert texts[2:4] == ["null", "None"]
    assert texts[-1].split() == AWKWARD.replace("\0", "").split()
    assert "'blank': no text" in command.notes and "'markup': no text" in command.notes


@each("train")
def test_training_keeps_repeated_ids_and_blank_and_awkward_texts(command):
    table = with_rows(EVENTS, ["007", "blank", "markup"], [AWKWARD, *BLANK], label="1")
    events = command(table)["events"]
    assert len(events) == len(table) and ("007", AWKWARD.replace("\0", "␀"), True) in events
    assert "Trained on 6 fraudulent and 5 legitimate" in command.notes
    assert "cannot be scored: 2" in command.notes


@each("evaluate")
def test_evaluation_counts_repeated_ids_and_never_a_blank_text(command):
    found = command(with_rows(EVENTS, ["007", "blank", "markup"], [AWKWARD, *BLANK], label="1"))
    assert (found["rows"], found["frauds"], found["left_out"]) == (11, 6, 2)


@each("link", "link questioned")
def test_linking_keeps_repeated_ids_and_blank_and_awkward_texts(command):
    table = with_rows(QUESTIONED, ["NA", "blank", "markup"], [AWKWARD, *BLANK])
    found = command(table)
    rows = found["rows"] if command.name == "link" else found
    assert [row["id"] for row in rows] == list(table.id)
    assert [row["verdict"] == "no text" for row in rows] == [False] * 4 + [True] * 2
    stored = column("select description from events where source = 'table.csv'")
    assert sorted(stored) == sorted(text.replace("\0", "␀") for text in table.text)


@each("link known")
def test_known_texts_may_share_ids_and_be_blank_or_awkward(command):
    table = with_rows(KNOWN, "", [AWKWARD, *BLANK], author="=dee").assign(id="NA")
    assert [row["author"] for row in command(table)] == ["Renée", "007", "NA"]
    assert "Left out 2 known rows" in command.notes
    assert column("select count(*) from events where source = 'table.csv'") == [len(table)]


@each("link")
def test_an_edited_text_leaves_its_campaign_and_another_files_id_is_another_event(command):
    def verdicts(name, *texts):
        file = command.saved(pd.DataFrame({"id": ["1", "2"], "text": texts}), name)
        return run("link", file).stdout.count("in a campaign")

    command(EVENTS[2:3])
    assert verdicts("monday.csv", SCAM, SCAM) == 2
    assert verdicts("monday.csv", SCAM, HONEST) == 0
    assert verdicts("tuesday.csv", HONEST, RUSSIAN) == 1


@each("label")
def test_a_verdict_on_an_id_of_two_files_needs_its_source(command, model_folder):
    command(EVENTS[1:2])
    fraudlang.score(command.saved(EVENTS[:1].assign(text=HONEST), "other.csv"), model_folder)
    verdict = command.saved(EVENTS[:1], "verdict.csv")
    assert "--source" in refusal(run, "label", verdict)
    run("label", verdict, "--source", "other.csv")
    assert column("select source from current_verdicts where label") == ["other.csv"]


@each("train", "evaluate", "link known")
def test_markup_counts_for_nothing(command):
    table = command.sample.assign(text=command.sample.text.map(marked_up))
    table.loc[command.sample.text.str.contains("[<\n]"), "text"] = command.sample.text
    found, clean = command(table), command.clean
    assert found["scores"] == clean["scores"] if command.name == "train" else found == clean


@each("parse")
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p>One</p><li>Q&amp;amp;A&nbsp;now<br>Two<script>x</script>", ["One", "Q&A now", "Two"]),
        ("We know a < b and <3 it.", ["We know a < b and <3 it."]),
        ("It ends here.Next begins one.", ["It ends here.", "Next begins one."]),
    ],
)
def test_sentences_are_those_that_a_reader_sees(command, text, expected):
    assert [sentence.metadata["text"] for sentence in sentences_of(command, text)] == expected


@each("parse")
def test_a_disguise_is_parsed_as_the_word_and_kept(command):
    for word in ("D\u200bear", "D\u0435ar", "𝐃𝐞𝐚𝐫"):
        first = sentences_of(command, f"{word} friend, pay.")[0][0]
        assert (first["form"], first["misc"]["CorrectForm"]) == (word, "Dear")
    assert all("CorrectForm" not in word["misc"] for word in sentences_of(command, RUSSIAN)[0])


@each("parse")
def test_documents_hold_only_characters_that_the_format_allows(command):
    texts = ["Ok e\u200b\u0301 x", "A \ufffd b", "Hi 👨\u200d💻 ❤\ufe0f"]
    parsed = command(pd.DataFrame({"id": ["e\u0301 1", " ", "a\0"], "text": texts}))
    assert unicodedata.is_normalized("NFC", parsed)
    found = {id: " ".join(s.metadata["text"] for s in own) for id, own in documents(parsed)}
    assert found == {"é_1": texts[0], "_": "A ? b", "a?": texts[2]}


@each("link")
def test_a_disguised_or_marked_up_copy_is_in_the_campaign(command):
    texts = [SCAM, disguised(SCAM), marked_up(SCAM), HONEST, RUSSIAN]
    rows = command(pd.DataFrame({"text": texts}))["rows"]
    assert [row["campaign"] for row in rows] == [True, True, True, False, False]


@each("link questioned")
def test_a_disguise_hides_no_writer(command):
    found = command(command.sample.assign(text=command.sample.text.map(disguised)))
    for name in ("author", "likelihood_ratio"):
        assert [row[name] for row in found] == [row[name] for row in command.clean]


@each("train")
def test_a_disguised_copy_in_training_is_the_same_text(command):
    found = command(with_rows(EVENTS, ["copy"], [disguised(HONEST)], label="1"))
    assert "2 events have the same text under both labels" in command.notes
    assert ("copy", disguised(HONEST), True) in found["events"]


@each("train", "evaluate", "parse", "link", "link known")
def test_endless_sentences_and_tokens_are_taken_in_pieces(command):
    texts = ["pay the fee " * 1000, "A1b2" * 250_000]
    found = command(with_rows(command.sample, ["words", "image"], texts, label="1", author="dee"))
    if command.name == "parse":
        words, image = (sentences for _, sentences in documents(found)[-2:])
        assert sum(map(len, words)) == 3000 and max(map(len, words)) < 1000
        assert "".join(word["form"] for sentence in image for word in sentence) == texts[1]
    elif command.name == "evaluate":
        assert found["left_out"] == 0
    elif command.name == "link known":  # which needs no grammar
        parse = "parses on parse_key = parse_key(text_hash, parser)"
        stored = f"select count(*) from events join {parse}, words_of(parses)"
        assert column(f"{stored} where event_id = 'words'") == [3000]
    else:
        assert column("select count(*) from dependencies where event_id = 'words'") == [3000]


@each("evaluate")
def test_a_column_that_gives_the_label_away_is_named_and_not_used(command):
    table = pd.DataFrame({"text": TEXTS, "label": LABELS})
    command(table.assign(scenario=table.label.map({0: "none", 1: "stolen card"})))
    assert "'scenario' gives the label away. The model does not use it" in command.notes


@each("label")
def test_a_verdict_reaches_an_id_that_is_too_long_to_store_whole(command, model_folder):
    command(EVENTS[1:2])
    table = EVENTS[:1].assign(id="https://x.example/" + "a" * 600)
    fraudlang.score(file := command.saved(table, "long.csv"), model_folder)
    run("label", file)
    assert column("select source from current_verdicts where label") == ["long.csv"]
