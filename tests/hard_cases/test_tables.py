"""Tables of people and of payments."""

from itertools import cycle

import pandas as pd
import pytest

import fraudlang
from tests.hard_cases.commands import each
from tests.hard_cases.running import refusal, run
from tests.hard_cases.samples import EVENTS, ODD_IDS, PAYMENTS, PEOPLE
from tests.listings import column, parse_csv

ENRON = ("enron compare", "enron train", "enron score")
LEARNING = ("transactions compare", "transactions train")
SCORING = ("enron score", "transactions score")
_CONTINENTAL = str.maketrans(",.", ".,")


def rewritten(table, columns, style):
    return table.assign(
        **{name: [cell and style(float(cell)) for cell in table[name]] for name in columns}
    )


def as_enron_amounts(style):
    return rewritten(PEOPLE, PEOPLE.columns.drop(["name", "poi", "note"]), style)


@each("enron train", "enron score")
@pytest.mark.parametrize("mark", ",.")
def test_whole_dollars_may_have_either_thousands_separator(command, mark):
    table = as_enron_amounts(lambda number: f"{number:,.0f}".replace(",", mark))
    assert command(table) == command.clean


@each("enron score")
def test_accountants_negatives_are_negative(command):
    plain = command(PEOPLE.assign(deferred_income="-300000", bonus="1200"))
    assert command(PEOPLE.assign(deferred_income="($300,000)", bonus="$1,200")) == plain


@each("transactions train", "transactions score")
def test_amounts_and_dates_as_people_write_them(command):
    table = rewritten(PAYMENTS, ["amount"], lambda n: f"{n:,.2f} €".translate(_CONTINENTAL))
    table["when"] = pd.to_datetime(table.when).dt.strftime("%d/%m/%Y %H:%M")
    assert command(table) == command.clean


@each(*LEARNING)
@pytest.mark.parametrize(
    ("name", "cell", "option"),
    [("when", "03/04/2024", "--dates"), ("amount", "1,234", "--decimal")],
)
def test_a_format_that_no_cell_settles_is_asked_for(command, name, cell, option):
    message = refusal(command, PAYMENTS.assign(**{name: cell}))
    assert repr(name) in message and option in message


@each("train")
@pytest.mark.parametrize(("option", "cell"), [("--time", "03/04/2024"), ("--feature", "1,234")])
def test_an_unclear_column_beside_text_is_named(command, option, cell):
    assert "'paid'" in refusal(command, EVENTS.assign(paid=cell), option, "paid")


@each("evaluate")
def test_a_feature_column_is_read_in_any_form_and_missed_by_name(command, tmp_path):
    def evaluate(table):
        return run("evaluate", command.saved(table, "new.csv"), "--model", tmp_path).stdout

    table = EVENTS.assign(paid=[1234.56, -300] * 5, country="uk")
    features = ("--feature", "paid", "--feature", "country")
    run("train", command.saved(table, "past.csv"), "--model", tmp_path, *features)
    typed = table.assign(paid=["1.234,56", "(300)"] * 5)
    assert evaluate(typed[typed.columns[::-1]]) == evaluate(table)
    assert evaluate(table.assign(country="Narnia")).startswith("10 events")
    assert "'paid'" in refusal(evaluate, table.drop(columns="paid"))


@each(*SCORING)
def test_ids_are_kept_as_typed_and_a_repeated_one_loses_no_row(command):
    id = "name" if command.name == "enron score" else "id"
    assert [row["id"] for row in command.clean][: len(ODD_IDS)] == ODD_IDS
    awkward = "a\0b C:\\200\n\\.\n'; DROP TABLE runs; --"
    table = command.sample[:4].assign(**{id: ["007", "007", awkward, "NA"]})
    assert [row["id"] for row in command(table)] == list(table[id])
    stored = column("select row_id from row_scores where score between 0 and 1")
    assert sorted(stored) == ["007", "007", "NA", awkward.replace("\0", "␀")]


@each("enron score")
def test_an_edited_person_is_scored_anew_and_another_files_stays(command):
    def score(table, name):
        model = command.models("enron")
        (row,) = parse_csv(run("enron", "score", command.saved(table, name), "--model", model)[0])
        return pytest.approx(float(row["score"]), abs=1e-6)

    (before,) = command(PEOPLE[:1])
    after = score(PEOPLE[:1].assign(bonus="1"), "table.csv")
    other = score(PEOPLE[:1], "other.csv")
    assert float(before["score"]) == other and float(before["score"]) != after
    assert column("select score from latest_row_scores order by source") == [other, after]


@each("enron score")
def test_a_person_with_no_values_gets_a_status_and_no_nan(command):
    table = PEOPLE[:2].copy()
    table.loc[1, PEOPLE.columns.drop("name")] = "NaN"
    assert [row["status"] for row in command(table)] == ["ok", "every value is missing"]
    assert column("select row_id from row_scores where score is null") == ["7"]


@each(*ENRON, "transactions score")
def test_the_order_of_columns_does_not_matter(command):
    assert command(command.sample[command.sample.columns[::-1]]) == command.clean


@each("transactions train")
def test_a_category_is_the_same_in_any_unicode_form(command):
    spellings = cycle(["wéb", "we\u0301b", "ｗéｂ"])
    channels = [next(spellings) if own == "web" else own for own in PAYMENTS.channel]
    assert command(PAYMENTS.assign(channel=channels)) == command.clean


@each("enron score")
def test_a_missing_column_is_named(command):
    assert "lacks: 'bonus'" in refusal(command, PEOPLE.drop(columns="bonus"))


@each("enron train", "transactions compare")
def test_a_column_that_gives_the_label_away_changes_nothing(command):
    fraud = command.sample[command.label].isin(["1", "True"])
    table = command.sample.assign(TX_FRAUD_SCENARIO=fraud * 2, line=range(len(fraud)))
    assert command.clean == command(table)  # in this order, since each run replaces the notes
    if command.name in LEARNING:
        assert "'TX_FRAUD_SCENARIO': gives the label away" in command.notes
        assert "'line': follows the time or the row order" in command.notes


@each("enron compare", "enron train", "transactions train")
def test_copies_of_rows_with_random_verdicts_give_chance(command):
    table = command.sample.drop(columns="when", errors="ignore")
    verdicts = pd.Series([1, 0] * (len(table) // 2)).sample(frac=1, random_state=0)
    table = table.assign(**{command.label: verdicts.to_numpy()})
    more = ("--splits", 10) if command.name == "enron compare" else ()
    assert command(pd.concat([table] * 4), *more)["roc_auc"] < 0.75


@each("label")
def test_verdicts_reach_table_rows_as_typed(command):
    fraudlang.sql("delete from sources", write=True)
    table = PAYMENTS[:4].assign(id=["007", "7", "=1+1", "NA"])
    model = command.models("transactions")
    scores = parse_csv(
        run("transactions", "score", command.saved(table, "a.csv"), "--model", model)[0]
    )
    verdicts = pd.DataFrame(scores).assign(verdict=["Fraud", "", "TRUE", "0.0"])
    run("label", command.saved(verdicts, "verdicts.csv"))
    found = fraudlang.sql("select event_id, label from current_verdicts")
    assert {row["event_id"]: row["label"] for row in found} == {
        "007": True,
        "=1+1": True,
        "NA": False,
    }
