"""How well fraud is found, beside tuned peers, on one split of each corpus.

python -m benchmarks.detection DATA [accuracy tokens sources columns rare blocks] [--models NAME...]
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.text_corpora import OURS, Labelled, fit, scratch_store, train, with_intervals
from benchmarks.text_peers import PEERS, Fitted
from fraudlang.arrays import Booleans, Floats
from fraudlang.evaluation.calibration import calibration_error, weights_at_rate
from fraudlang.evaluation.metrics import average_precision, measure
from fraudlang.models.text.corpus import OPTIONAL_BLOCKS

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
_RESAMPLES = 500


class Benchmark:
    """Each trial prints a table. They share the fitted models."""

    def __init__(self, data: Path, more_models: Sequence[str]) -> None:
        self._data, self._models = data, list(dict.fromkeys([*_COMPARED, *more_models]))
        self._fitted: dict[tuple[str, str], Fitted] = {}

    def accuracy(self) -> None:
        def rows() -> Iterator[list[str]]:
            ratios = []
            for corpus in CORPORA:
                new = self._split(corpus)[1]
                scores = [self._fit(model, corpus).score(new.texts) for model in self._models]
                ratios.append(_ratios(new.fraud, scores[:3]))
                miss = calibration_error(new.fraud, scores[2], np.ones(len(new.fraud)))
                errors = [f"{_error(new.fraud, own):.4f}" for own in scores]
                yield [corpus, *errors, _with_interval(ratios[-1]), f"{miss:.3f}"]
            mean = np.exp(np.log(ratios).mean(axis=0))
            yield ["geometric mean", *[""] * len(self._models), _with_interval(mean), ""]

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
        def row(without: Any) -> Iterator[str]:
            yield without if isinstance(without, str) else ", ".join(without) or "nothing"
            for known, new in map(self._split, CORPORA):
                scores = np.nan_to_num(train(known, without=without).score(new.texts))
                yield f"{_error(new.fraud, scores):.4f}"

        trials = [(), *OPTIONAL_BLOCKS, ("triples", "word_tags", "style", "word2vec")]
        print_table(["error without", *CORPORA], (list(row(own)) for own in trials))

    def _split(self, corpus: str) -> tuple[Labelled, Labelled]:
        return Labelled.read(self._data, corpus).split()

    def _fit(self, model: str, corpus: str) -> Fitted:
        if (model, corpus) not in self._fitted:
            self._fitted[model, corpus] = fit(model, self._split(corpus)[0])
        return self._fitted[model, corpus]


def _error(fraud: Booleans, scores: Floats) -> float:
    return 1 - average_precision(fraud, scores)


def _ratios(fraud: Booleans, scores: Sequence[Floats]) -> Floats:
    """The last model's error over the best other's: on all rows, and then on each resample."""
    *peers, ours = scores
    best = min(peers, key=lambda own: _error(fraud, own))
    resamples = np.random.default_rng(0).integers(len(fraud), size=(_RESAMPLES, len(fraud)))
    samples = [np.arange(len(fraud)), *resamples]
    errors = np.array([[_error(fraud[s], own[s]) for s in samples] for own in (ours, best)])
    return np.divide(*errors.clip(min=1e-6))


def _with_interval(ratios: Floats) -> str:
    return "{:.2f} ({:.2f}-{:.2f})".format(ratios[0], *np.quantile(ratios[1:], [0.025, 0.975]))


if __name__ == "__main__":
    usual = ["accuracy", "tokens", "sources"]
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("trials", nargs="*", choices=[*usual, "columns", "rare", "blocks"])
    options.add_argument("--models", nargs="+", choices=[*PEERS, *OURS], default=[])
    given = options.parse_args()
    benchmark = Benchmark(given.data, given.models)
    with scratch_store():
        for trial in given.trials or usual:
            getattr(benchmark, trial)()
