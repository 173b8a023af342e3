"""Events that the parser read before it was quantised keep their evidence, and can be rescored."""

from pathlib import Path

import pytest

import fraudlang
from fraudlang.language.parsing.parser import Parser

KEPT = Path(__file__).with_name("format-1")
WORDS = "select event_id, contribution from dependency_scores where source = 'pooled' order by 1, 2"


def test_an_earlier_event_is_explained_and_scored_again_without_complaint(tmp_path, caplog):
    with fraudlang.Workspace(home=tmp_path) as workspace:
        workspace.restore(KEPT / "schema-0005.dump")
        model = workspace.load_model(KEPT / "pooled")
        assert model.training["parser"] != Parser().version
        query = "select score from event_scores where source = 'pooled' and event_id = 'new-01'"
        [stored], before = workspace.sql(query), workspace.sql(WORDS)
        [explained] = workspace.explain_stored(model, "new-01", "pooled")
        assert explained.score == pytest.approx(stored["score"], abs=1e-5)

        summary = workspace.score(KEPT / "events.csv", model, tmp_path / "s.csv", source="pooled")
        assert summary.parsed and "parser" not in caplog.text
        after = workspace.sql(WORDS)
        assert before and after == [pytest.approx(row, abs=1e-4) for row in before]
