"""Verdicts, as people write them."""

import pytest

from tests.hard_cases.commands import LABELLED, each
from tests.hard_cases.running import refusal

FITTING = [name for name in LABELLED if name.endswith(("train", "compare"))]


def is_fraud(command):
    return command.sample[command.label].isin(["1", "True"])


def relabelled(command, frauds, others):
    """The sample, with each class's verdicts spelt in these ways by turns."""
    spelt = [
        (own := frauds if fraud else others)[row % len(own)]
        for row, fraud in enumerate(is_fraud(command))
    ]
    return command.sample.assign(**{command.label: spelt})


@each(*(name for name in LABELLED if name != "transactions compare"))
def test_any_spelling_is_the_same_verdict_and_a_blank_is_none(command):
    table = relabelled(command, ["Spam", "spam ", "TRUE", "1.0", "1e+00"], ['"0"', " Ham", "0.0"])
    fraud = is_fraud(command)
    blank = [fraud.idxmax(), fraud.idxmin()]
    table.loc[blank, command.label] = ["", " "]
    if command.name.endswith("compare"):  # whose figures count the test part alone
        assert command(table) == command(command.sample.drop(blank))
    else:
        assert command.classes(table) == (fraud.sum() - 1, (~fraud).sum() - 1)


@each(*LABELLED)
def test_unknown_verdicts_are_counted_with_the_option_that_reads_them(command):
    table = relabelled(command, ["fraudster_event", "Fraudster"], ["premium", "spammer_warn"])
    message = refusal(command, table)
    assert f"'premium' ({(table[command.label] == 'premium').sum()})" in message
    assert "--fraud 'fraudster*'" in message
    if not command.name.endswith("compare"):  # which reads them as `train` does
        assert command(table, "--fraud", "fraudster*") == command.clean


@each(*FITTING)
@pytest.mark.parametrize("rows", ["frauds", "others", "three"])
def test_too_few_of_a_class_is_told_what_is_needed(command, rows):
    chosen = {"frauds": is_fraud(command), "others": ~is_fraud(command), "three": slice(3)}[rows]
    message = refusal(command, command.sample[chosen])
    assert "at least" in message and "legitimate" in message


@each("evaluate")
@pytest.mark.parametrize("fraud", [True, False])
def test_one_class_gives_no_figure_for_ranking(command, fraud):
    found = command(command.sample[is_fraud(command) == fraud])
    assert (found["rows"], found["frauds"], found["roc_auc"]) == (5, 5 * fraud, None)
    assert f"Too few {'legitimate events' if fraud else 'frauds'}: 0" in command.notes


@each("train")
def test_no_word_frequent_enough_for_word2vec_is_told_what_is_needed(command):
    table = command.sample.assign(text=[f"word{letter}" for letter in "abcdefghij"])
    assert "--vectors" in refusal(command, table, "--method", "vote")
