"""How well fraud is found, beside tuned peers, on each corpus.

python -m benchmarks.detection DATA [accuracy tokens sources columns rare blocks] [--models NAME...]
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.text_corpora import OURS, Labelled, fit, scratch_store, train, with_intervals
from benchmarks.text_folds import LEFT_OUT, Folds
from benchmarks.text_peers import PEERS, Fitted
from fraudlang.arrays import Booleans, Floats
from fraudlang.evaluation.calibration import calibration_error, weights_at_rate
from fraudlang.evaluation.metrics import average_precision, measure

CORPORA = (
    *("reviews", "jobs", "sms", "comments", "phones"),
    *(f"generated/{language}" for language in ("English", "German", "Spanish", "Chinese")),
)
_COMPARED = ("word TF-IDF", "word and character TF-IDF", "fraudlang")
_MESSAGES = ("sms", "comments", "phones")
_TOKENS = (
    *(
        "Call me on 07700900123",
        "Reach Anna on +1 202-555-0142",
        "https://www.bbc.co.uk/news/world-12345",
    ),
    *("Recipe at example.org/soup", "It was £25", "$19.99", "😀", "❤️"),
)
_JOB_TEXTS = ("title", "text", "requirements", "benefits")
_RARE, _FALSE_ALARMS = 0.01, 0.02


class Benchmark:
    """Each trial prints a table. They share the fitted models."""

    def __init__(
        self, data: Path, more_models: Sequence[str], corpora: Sequence[str], cache: Path
    ) -> None:
        self._data, self._models = data, list(dict.fromkeys([*_COMPARED, *more_models]))
        self._folds = {corpus: Folds(data, corpus, cache) for corpus in corpora}
        self._fitted: dict[tuple[str, str], Fitted] = {}

    def accuracy(self) -> None:
        def rows() -> Iterator[list[str]]:
            ratios = []
            for corpus, folds in self._folds.items():
                errors = [folds.errors(folds.scores(model)) for model in self._models]
                ratios.append(errors[2] / min(errors[:2], key=lambda own: own[0]))
                tested = np.any(folds.tests, axis=0)
                fraud, scores = folds.corpus.fraud[tested], folds.scores("fraudlang")[tested]
                miss = calibration_error(fraud, scores, np.ones(len(fraud)))
                means = [f"{own[0]:.4f}" for own in errors]
                yield [corpus, *means, _with_interval(ratios[-1]), f"{miss:.3f}"]
            mean = _with_interval(_geometric_mean(ratios))
            yield ["geometric mean", *[""] * len(self._models), mean, ""]

        print_table(["error", *self._models, "ratio", "calibration error"], rows())

    def tokens(self) -> None:
        columns = {}
        for corpus in ("sms", "comments"):
            new = self._split(corpus)[1]
            honest = new.part(~new.fraud).texts
            added = ([f"{text} {token}" for text in honest] for token in _TOKENS)
            trials = [new.part(new.fraud).texts, honest, *added]
            for model in self._models[1:]:
                score, threshold = self._fit(model, corpus)
                scores = list(map(score, trials))
                shares = [np.mean(own > threshold) for own in scores]
                shares.append(np.mean(scores[0] > np.quantile(scores[1], 1 - _FALSE_ALARMS)))
                columns[f"{corpus}: {model}"] = [f"{share:.1%}" for share in shares]
        names = ["frauds", "honest", *(f"honest + `{token}`" for token in _TOKENS)]
        names.append(f"frauds, at {_FALSE_ALARMS:.0%} false alarms")
        print_table(["flagged", *columns], zip(names, *columns.values(), strict=True))

    def sources(self) -> None:
        def row(source: str, target: str) -> list[str]:
            new = self._split(target)[1]
            fitted = (self._fit(model, source) for model in self._models)
            errors = [_error(new.fraud, own.score(new.texts)) for own in fitted]
            ratio = errors[2] / min(errors[:2])
            return [f"{source} to {target}", *(f"{own:.4f}" for own in errors), f"{ratio:.2f}"]

        pairs = [(a, b) for a in _MESSAGES for b in _MESSAGES if a != b]
        rows = (row(*pair) for pair in [*pairs, ("letters", "spam-mail")])
        print_table(["error", *self._models, "ratio"], rows)

    def columns(self) -> None:
        known, new = self._split("jobs")
        others = [name for name in known.rows[0] if name not in (*_JOB_TEXTS, "id", "label")]
        texts = ["\n\n".join(map(row.__getitem__, _JOB_TEXTS)) for row in new.rows]
        rows = []
        for name, features in (("four text columns", []), ("and all others as features", others)):
            scores = train(known, text=_JOB_TEXTS, feature=features).score(texts, new.rows)
            rows.append([name, f"{_error(new.fraud, scores):.4f}"])
        print_table(["jobs", "error"], rows)

    def rare(self) -> None:
        """The test part is weighted to the low rate."""
        known, new = self._split("sms")
        kept = _RARE / (1 - _RARE) * (~known.fraud).sum() / known.fraud.sum()
        chosen = ~known.fraud | (np.random.default_rng(0).random(len(known.rows)) < kept)
        rows = []
        for name, model in (
            ("spam thinned to 1%", train(known.part(chosen))),
            ("all spam, --base-rate 0.01", train(known, base_rate=_RARE)),
        ):
            scores, weights = model.score(new.texts), weights_at_rate(new.fraud, _RARE)
            found = measure(new.fraud, scores, scores > model.threshold, weights=weights)
            rows.append(
                [name, *with_intervals(found, ("precision", "recall", "average_precision"))]
            )
        print_table(["sms at 1%", "precision", "recall", "AP"], rows)

    def blocks(self) -> None:
        """Reuses the fits of `accuracy`."""
        errors = np.array(
            [[own.errors(own.scores_without(b)) for own in self._folds.values()] for b in LEFT_OUT]
        )
        rows = [
            [corpus, *(f"{error:.4f}" for error in errors[:, place, 0])]
            for place, corpus in enumerate(self._folds)
        ]
        ratios = (_with_interval(_geometric_mean(own / errors[0])) for own in errors[1:])
        names = [", ".join(blocks) or "nothing" for blocks in LEFT_OUT]
        print_table(["error without", *names], [*rows, ["ratio, as a geometric mean", "", *ratios]])

    def _split(self, corpus: str) -> tuple[Labelled, Labelled]:
        return Labelled.read(self._data, corpus).split()

    def _fit(self, model: str, corpus: str) -> Fitted:
        if (model, corpus) not in self._fitted:
            self._fitted[model, corpus] = fit(model, self._split(corpus)[0])
        return self._fitted[model, corpus]


def _error(fraud: Booleans, scores: Floats) -> float:
    return 1 - average_precision(fraud, scores)


def _geometric_mean(ratios: Sequence[Floats] | Floats) -> Floats:
    return np.exp(np.log(ratios).mean(axis=0))


def _with_interval(ratios: Floats) -> str:
    return "{:.2f} ({:.2f}-{:.2f})".format(ratios[0], *np.quantile(ratios[1:], [0.025, 0.975]))


if __name__ == "__main__":
    usual = ["accuracy", "tokens", "sources"]
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("trials", nargs="*", choices=[*usual, "columns", "rare", "blocks"])
    options.add_argument("--models", nargs="+", choices=[*PEERS, *OURS], default=[])
    options.add_argument("--corpora", nargs="+", choices=CORPORA, default=CORPORA)
    options.add_argument("--cache", type=Path, default=Path("build/detection"))
    given = options.parse_args()
    benchmark = Benchmark(given.data, given.models, given.corpora, given.cache)
    with scratch_store():
        for trial in given.trials or usual:
            getattr(benchmark, trial)()
