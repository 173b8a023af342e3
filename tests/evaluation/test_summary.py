import numpy as np
import pytest

from fraudlang.cli.comparison import comparison_lines
from fraudlang.evaluation.calibration import weights_at_rate
from fraudlang.evaluation.metrics import measure
from fraudlang.evaluation.summary import (
    chance_warning,
    figure_lines,
    figure_markdown,
    figure_rows,
    side_by_side_lines,
)
from fraudlang.evaluation.thresholds import Decision
from fraudlang.web.performance import performance

FRAUD = np.arange(10) < 4
SCORES = np.array([0.9, 0.8, 0.7, 0.2, 0.6, 0.1, 0.1, 0.1, 0.1, 0.1])


def figures_with(weights):
    return measure(FRAUD, SCORES, SCORES > 0.5, weights=weights)


def as_older(figures):
    return {key: value for key, value in figures.items() if key not in ("rescaled", "counted")}


def everywhere(figures):
    compared = {"protocol": "", "models": {"default": figures | {"seconds": 1}}}
    return [
        " ".join(figure_lines(figures)),
        figure_markdown(figures),
        " ".join(side_by_side_lines({"old": figures, "new": figures})),
        " ".join(comparison_lines(compared, "f1")),
        str(performance(Decision(None, 0.4), figures, calibrated=True)["rescaling"]),
    ]


@pytest.mark.parametrize(
    ("weights", "rescaled"),
    [
        (None, False),
        (np.arange(10.0) % 2, False),
        (np.where(FRAUD, 1.0, 256), True),
        (weights_at_rate(FRAUD, 0.01), True),
    ],
)
def test_rescaled_counts_say_so_everywhere_and_in_older_figures(weights, rescaled):
    figures = figures_with(weights)
    shown = everywhere(figures) + everywhere(as_older(figures))
    assert {"rescaled" in text for text in shown} == {rescaled}


def test_the_note_gives_the_rows_even_where_weights_keep_each_class_its_size():
    figures = figures_with(np.array([0.5, 0.5, 1, 2, 2, 0, 1, 1, 1, 1]))
    assert "Rows flagged: 3 of 4 fraudulent and 1 of 5 legitimate." in figure_markdown(figures)


def test_an_older_interval_stops_at_the_size_of_its_class():
    older = as_older(figures_with(None)) | {"intervals": {"false_negatives": [0, 7]}}
    assert ("frauds missed", "1", "0 to 4") in figure_rows(older)


def warning_for(seed, count, rate, make_scores):
    random = np.random.default_rng(seed)
    fraud = np.arange(count) < count * rate
    scores = make_scores(fraud, random.random(count))
    return chance_warning(measure(fraud, scores, scores > 0.5, resamples=100))


@pytest.mark.parametrize(("count", "rate"), [(60, 0.5), (150, 0.1), (3000, 0.01)])
def test_guessing_is_warned_of_and_skill_is_not(count, rate):
    guesses = [warning_for(seed, count, rate, lambda _, noise: noise) for seed in range(20)]
    assert sum("chance" in (warning or "") for warning in guesses) >= 18
    assert warning_for(0, count, rate, lambda fraud, noise: noise / 3 + 0.2 * fraud) is None


def test_constant_or_backward_scores_are_warned_of():
    assert "0.500" in warning_for(0, 200, 0.2, lambda _, noise: 0 * noise)
    assert "0.000" in warning_for(0, 200, 0.2, lambda fraud, noise: noise * ~fraud)


def test_finding_one_kind_of_fraud_alone_is_better_than_chance():
    def scores(fraud, noise):
        return np.where(fraud, noise > 0.6, noise)

    assert warning_for(0, 2000, 0.05, scores) is None


def test_nothing_is_said_of_chance_without_a_test():
    assert chance_warning(None) is None
    assert chance_warning(measure(FRAUD[:4], SCORES[:4], FRAUD[:4])) is None
