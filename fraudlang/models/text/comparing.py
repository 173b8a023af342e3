"""A new model beside an old one, on labelled events that neither was fitted to."""

from typing import Any

import numpy as np

from fraudlang.evaluation.calibration import weights_at_rate
from fraudlang.evaluation.metrics import measure
from fraudlang.language.near_duplicates import copies_among
from fraudlang.language.preparing import parse_all
from fraudlang.models.text.corpus import Corpus, Recipe
from fraudlang.models.text.model import TextModel
from fraudlang.models.text.validation import Tested


def compare_with(
    old: TextModel, tested: Tested | None, corpus: Corpus, recipe: Recipe
) -> dict[str, Any]:
    """The new model's scores are its held-out ones, so that it can still learn from every event."""
    found: dict[str, Any] = {"model": old.version, "old": None, "new": None}
    if tested is None:
        return found
    unseen = np.flatnonzero(~copies_among(corpus.sketches, old.seen)[tested.rows])
    parses = [corpus.parses[row] for row in tested.rows[unseen]]
    if old.parser != recipe.parser:
        texts = [parse.text for parse in parses]
        parses = [parse for parse in parse_all(texts, old.parser, old.encoder) if parse]
    elif old.encoder and old.encoder != recipe.encoder:
        parses = old.encoder.encode(parses)
    old_scores = old.score_parses(parses, [corpus.fields[row] for row in tested.rows[unseen]])
    scored = ~np.isnan(old_scores)
    unseen, old_scores = unseen[scored], old_scores[scored]
    fraud, groups = corpus.fraud[tested.rows[unseen]], corpus.groups[tested.rows[unseen]]
    if not len(fraud):
        return found
    weights = weights_at_rate(fraud, recipe.base_rate) if 0 < fraud.mean() < 1 else None
    for name, scores, flagged in (
        ("old", old_scores, old_scores > old.threshold),
        ("new", tested.scores[unseen], tested.flagged[unseen]),
    ):
        found[name] = measure(fraud, scores, flagged, weights=weights, groups=groups)
    return found
