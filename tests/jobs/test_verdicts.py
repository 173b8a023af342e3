"""The log of verdicts, and how verdicts and the queue fare as exports come and go."""

import pandas as pd
import pytest

import fraudlang
from fraudlang import FraudlangError
from tests.listings import HONEST, SCAM, TEXTS, column, parse_csv, run, write_csv
from tests.payments import payments, saved

OTHER_SCAM = "Kindly pay the $120 badge fee with gift cards, then email us a copy of your passport."


def waiting(**settings):
    return sorted(row["id"] for row in fraudlang.sql("queue", settings))


@pytest.fixture
def judge(workspace, model):
    workspace.score([{"id": "A", "text": SCAM}], model, source="site")
    return lambda label, **more: workspace.label([{"id": "A", "label": label, **more}])


@pytest.fixture(scope="module")
def cards(shared_server, tmp_path_factory):
    return fraudlang.transactions.train(payments(), tmp_path_factory.mktemp("cards"), threshold=0)


@pytest.mark.parametrize("time", ["45355.5", 45355.5, "1709553600", "1709553600000"])
def test_a_verdict_time_may_be_excels_or_unix_time(judge, time):
    judge("fraud", time=time)
    assert column("select extract(epoch from given_at) from verdict_history") == [1709553600]


def test_a_verdict_keeps_who_when_and_why(judge, tmp_path):
    header = ("ID", "Label", "Reviewer", "Reason", "Note", "Time", "Queue")
    row = ("A", "fraud", "", "advance fee", "=rang\0them", "13/04/2024 09:30", "night")
    file = write_csv(tmp_path / "v.csv", [row], header)
    for _ in range(2):
        assert "not stored: 'Queue'" in run("label", file, "--reviewer", "Ada").stderr
    (kept,) = fraudlang.sql("select *, given_at::text as at from verdict_history")
    assert (kept["reviewer"], kept["reason"], kept["note"]) == ("Ada", "advance fee", "=rang␀them")
    assert kept["at"].startswith("2024-04-13") and kept["stored_at"] > kept["given_at"]
    assert judge("fraud", reviewer="Bo").unchanged == 1
    assert column("select reviewer from verdict_history order by verdict_id") == ["Ada", "Bo"]


def test_a_contrary_verdict_overrides_and_a_stale_one_does_not(judge, caplog):
    judge("fraud", reviewer="Ada", time="2024-05-02")
    assert judge("fine", reviewer="Bo", time="2024-05-01") == (0, 0, 1, [])
    assert "'A', legitimate (Bo, 2024-05-01 00:00 UTC) is stale" in caplog.text
    assert column("select label from latest_scores") == [True]
    assert judge("fine", reviewer="Cy", time="2999-01-01") == (0, 1, 0, [])
    assert "overrides fraud (Ada, 2024-05-02" in caplog.text
    assert judge("fraud").changed == 1
    log = "select overrides is not null from verdict_history order by verdict_id"
    assert column(log) == [False, False, True, True]
    with pytest.raises(FraudlangError, match="cannot delete"):
        fraudlang.sql("delete from verdict_history", write=True)


def test_a_withdrawn_verdict_counts_no_more(judge, tmp_path):
    judge("fraud")
    run("label", write_csv(tmp_path / "v.csv", [("A",)], ("id",)), "--withdraw")
    assert waiting() == ["A"]
    assert column("table current_verdicts") == column("table labelled_events") == []
    assert judge("fine").new == judge("withdrawn").changed == judge("withdrawn").unchanged == 1
    assert column("select label from verdict_history order by verdict_id") == [
        True,
        None,
        False,
        None,
    ]


@pytest.mark.parametrize("source", ["site", None])
def test_a_correction_by_id_reaches_the_earlier_text(workspace, model, tmp_path, source, caplog):
    for text, label in ((SCAM, "fraud"), (f"{SCAM} Thanks.", "fine")):
        workspace.score(write_csv(tmp_path / "a.csv", [("A", text)]), model, source=source)
        workspace.label([{"id": "A", "label": label}])
    assert column("select label from labelled_events") == [False]
    assert "on an earlier version" in caplog.text and waiting() == []


@pytest.mark.parametrize("has_ids", [True, False])
def test_verdicts_outlast_a_file_name(workspace, model, cards, tmp_path, has_ids):
    texts = pd.DataFrame({"id": ["a", "b"], "text": [SCAM, OTHER_SCAM]})
    for used, table in ((model, texts), (cards, payments(2))):
        table = table if has_ids else table.drop(columns="id")
        workspace.score(saved(table, tmp_path / "monday.csv"), used)
        first, second = workspace.queue()
        workspace.label([first | {"label": "fine"}])
        workspace.score(saved(table[::-1], tmp_path / "tuesday.csv"), used)
        assert [(row["source"], row["score"]) for row in workspace.queue()] == [
            ("tuesday.csv", second["score"])
        ]
        workspace.score(table, used, source="another site")
        assert len(waiting(source="another site")) == 2
        if has_ids:
            workspace.forget("monday.csv")
            assert column("select source from current_verdicts") == ["tuesday.csv"]
            assert len(waiting(source="tuesday.csv")) == 1
        workspace.sql("delete from sources", write=True)
        assert column("select count(*) from verdicts") == [0]


def test_an_id_that_is_used_again_leaves_yesterdays_record_waiting(workspace, model, tmp_path):
    file = tmp_path / "today.csv"
    workspace.score(write_csv(file, [(1, SCAM), (2, OTHER_SCAM), (3, SCAM)]), model)
    workspace.label([{"id": 3, "label": "fraud"}])
    workspace.score(write_csv(file, [(1, HONEST), (2, f"{OTHER_SCAM} Now."), (3, HONEST)]), model)
    assert waiting() == ["1", "2"]
    assert "4 of 4" in run("report", "--model", model.folder, "-o", tmp_path / "a.html").stderr
    with pytest.raises(FraudlangError, match="names several records"):
        workspace.label([{"id": 1, "label": "fraud"}])
    workspace.label([{"id": 3, "label": "fine"}])
    workspace.label([row | {"label": "fraud"} for row in workspace.queue()])
    assert column("select count(*) from labelled_events where label") == [3] and waiting() == []


def test_a_row_id_that_is_used_again_leaves_yesterdays_row_waiting(workspace, cards, tmp_path):
    table = payments(4).assign(id=[1, 2, 1, 2])
    for day in (table[:2], table[2:], table[2:].assign(amount=5)):
        workspace.score(saved(day, tmp_path / "today.csv"), cards)
    assert waiting() == ["1", "1", "2", "2"]


def test_an_id_that_a_spreadsheet_would_run_comes_back(workspace, model_folder, tmp_path):
    file, scores = write_csv(tmp_path / "a.csv", [("-Nx3k", SCAM)]), tmp_path / "scores.csv"
    workspace.score(file, model_folder, scores)
    assert workspace.label(scores, label="flagged").new == 1
    assert workspace.label(pd.read_csv(scores), label="flagged").unchanged == 1


def test_two_text_columns_are_one_event_to_every_command(workspace, tmp_path):
    header, folder = ("id", "title", "text", "label"), tmp_path / "m"
    past = [(n, "Urgent" if n % 2 else "Fair", text, n % 2) for n, text in enumerate(TEXTS)]
    workspace.train(write_csv(tmp_path / "past.csv", past, header), folder, text=["title", "text"])
    rows = [(id, "Urgent", f"{SCAM} Call 07700 900123.") for id in "AB"]
    file = write_csv(tmp_path / "new.csv", rows, header[:3])
    stored = float(parse_csv(run("score", file, "--model", folder).stdout)[0]["score"])
    for options, versions in (({}, 2), ({"text": "text"}, 4)):
        workspace.link(file, **options)
        assert column("select count(*) from event_versions where source = 'new.csv'") == [versions]
        assert [own.score for own in workspace.explain_stored(folder, "A")] == [
            pytest.approx(stored)
        ]
        page = workspace.report(folder, tmp_path / "a.html")
        assert '"kind":"contact"' in page.read_text("utf-8")
    workspace.label([{"id": "A", "label": "fine"}])
    assert column("select label from events where event_id = 'A'") == [False]


def test_a_transaction_keeps_its_verdict_in_any_container(workspace, cards, tmp_path):
    workspace.score(saved(table := payments(5), tmp_path / "a.csv"), cards, source="bank")
    for row in workspace.queue():
        workspace.label([row | {"label": "fraud", "reviewer": "Ada"}])
    assert column("select count(*) from verdicts where given_at > now() - interval '1 day'") == [5]
    workspace.score(table, cards, source="bank")
    assert waiting() == [] and column("select label from latest_row_scores") == [True] * 5


def test_an_old_file_of_verdicts_does_not_reach_a_recycled_id(workspace, model, tmp_path):
    verdicts = [{"id": 1, "label": "fraud", "reviewed_at": "2024-05-01 10:00:00.123"}]
    for text, new in ((SCAM, 1), (HONEST, 0)):
        workspace.score(write_csv(tmp_path / "today.csv", [(1, text)]), model)
        assert workspace.label(verdicts).new == new
    assert column("select description from labelled_events") == [SCAM]


@pytest.mark.parametrize("label", ["banned", "Trusted"])
def test_a_verdict_for_accounts_never_judges_a_record(judge, label):
    with pytest.raises(FraudlangError, match="judge the account 'ann'"):
        judge(label, account="ann")
    with pytest.raises(FraudlangError, match="Cannot tell which values"):
        judge(label)
    assert column("select count(*) from verdicts where record_id = 'A'") == [0]


def test_banned_may_be_named_as_a_records_label(judge, workspace):
    assert workspace.label([{"id": "A", "account": "a", "label": "banned"}], fraud="banned").new
    assert column("select label from verdicts where record_id = 'A'") == [True]


def test_messages_on_accounts(workspace, model, caplog):
    workspace.score([{"id": "A", "text": SCAM, "by": "ann"}], model, source="site", account="by")
    bans = [{"id": "", "account": name, "label": "banned"} for name in ("ann", "anm")]
    try:
        workspace.label([*bans, {"id": "A", "account": "", "label": "scam"}], fraud="scam")
        assert "no stored event or scored row: 1, such as 'anm'." in caplog.text
        workspace.label(bans, withdraw=True)
        assert "for account 'anm', withdrawal overrides ban" in caplog.text
    finally:
        workspace.sql("delete from verdicts", write=True)
