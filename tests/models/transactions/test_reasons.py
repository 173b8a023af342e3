"""A flagged row's reasons, as a reviewer reads them."""

import re

import numpy as np

from fraudlang.models.tables.design import Feature
from fraudlang.models.tables.flag_reasons import flag_reasons
from fraudlang.models.tables.usual_values import comparison, usual_values
from tests.payments import payments

AMOUNT = Feature("amount", "value", ("amount",))


def test_a_reason_says_what_is_unusual_in_the_output_and_in_the_queue(workspace, payment_folder):
    scores = workspace.score(payments(200, seed=1), payment_folder, source="bank").set_index("id")
    past, queue = payments(), workspace.queue()
    assert queue and all(row["reasons"] == scores.reasons[row["id"]] for row in queue)
    web = (past.channel == "web").groupby(past.is_fraud).mean()
    told = f"as in {web[1]:.0%} of frauds and {web[0]:.0%} of legitimate rows"
    assert scores.reasons.str.contains(rf"channel is web \(\+[\d.]+\), {told}").any()
    assert scores.reasons.str.contains(r"amount is [\d.]+ \(\+[\d.]+\), above \d+%").any()
    for row in queue:
        amounts = map(float, re.findall(r"\((\+[\d.]+)\)", row["reasons"]))
        factor = re.search(r"odds of fraud by (.+)\.$", row["reasons"])[1].replace(",", "")
        assert abs(np.log(float(factor)) - sum(amounts)) < 0.07


def test_every_comparison_is_true_of_the_training_rows():
    draw = np.random.default_rng(0)
    for values in (draw.lognormal(3, 2, 3000), draw.poisson(0.3, 3000), draw.normal(0, 1, 3000)):
        fraud = draw.random(3000) < 0.1
        (usual,) = usual_values([AMOUNT], values[:, None] * 1.0, fraud, np.ones(3000))
        claims = [(own, comparison(AMOUNT, usual, own).split()) for own in values[:300].tolist()]
        for value, (side, share, *_) in claims:
            if side != "while":
                passed = values[~fraud] < value if side == "above" else values[~fraud] > value
                assert passed.mean() >= float(share[:-1]) / 100 - 1e-9
        assert any(words[0] == "above" for _, words in claims)


def test_derived_features_are_put_in_words_even_for_an_older_model():
    features = [
        Feature("rows of card in 1 day", "count", ("card",), days=1),
        Feature("amount round", "roundness", ("amount",)),
        Feature("hour of when", "hour", ("when",)),
        AMOUNT,
    ]
    assert flag_reasons(features, None, [5, 4, 3, 9000], [2, 1, 0.5, -1]) == (
        "this card had 5 rows in the 1 day before (+2.00); amount is a multiple of 1000 (+1.00); "
        "hour of when is 3 (+0.50). Together these multiply the odds of fraud by 33."
    )
