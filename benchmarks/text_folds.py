"""Score every fold of a corpus with models that learned from the other folds, and cache that."""

import pickle
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path

import numpy as np

import fraudlang
from benchmarks import text_peers
from benchmarks.text_corpora import OURS, Labelled, fit
from fraudlang.arrays import Booleans, Floats
from fraudlang.evaluation.metrics import average_precision
from fraudlang.language.parsing.packed import PackedParse
from fraudlang.language.preparing import prepare
from fraudlang.models.text.corpus import Corpus, Recipe
from fraudlang.models.text.features import BLOCKS
from fraudlang.models.text.fitting import fit_model
from fraudlang.models.text.gathering import Annotations, parse_packed
from fraudlang.models.text.model import TextModel
from fraudlang.models.text.pooled.blend import expected_blend
from fraudlang.models.text.pooled.method import Pooled
from fraudlang.models.text.pooled.parts import PartFitter
from fraudlang.records import Columns

LEFT_OUT = (
    (),
    ("triples",),
    ("word2vec",),
    ("triples", "word_tags", "style", "word2vec"),
    ("characters",),
    ("pretrained",),
)
_RESAMPLES = 500


class Folds:
    """The tests of one corpus: each of its five folds, or for `phones` the last 40% in time."""

    def __init__(self, data: Path, name: str, cache: Path) -> None:
        self._name, self._cache = name, cache
        self.corpus = Labelled.read(data, name)
        folds = self.corpus.folds
        self.tests = [folds > 3] if name == "phones" else [folds == k for k in np.unique(folds)]

    def scores(self, model: str) -> Floats:
        """Give each row's held-out score, which is 0 for a row that is never tested."""
        if model == "fraudlang":
            return self._ours[0]

        def score(test: Booleans) -> Floats:
            return fit(model, self.corpus.part(~test)).score(self.corpus.part(test).texts)

        code = _product() if model in OURS else [Path(text_peers.__file__)]
        return self._cached(model, code, lambda: self._held_out(score))

    def scores_without(self, blocks: tuple[str, ...]) -> Floats:
        """Give fraudlang's scores without one entry of `LEFT_OUT`, blended in fixed shares."""
        return self._ours[1 + LEFT_OUT.index(blocks)]

    def errors(self, scores: Floats) -> Floats:
        """Give the mean over folds of 1 - AP, and then the same for each bootstrap resample."""
        fraud = self.corpus.fraud

        def error(weights: Floats) -> float:
            found = [average_precision(fraud[t], scores[t], weights[t]) for t in self.tests]
            return 1 - float(np.mean(found))

        return np.array(list(map(error, self._resamples)))

    @cached_property
    def _resamples(self) -> Floats:
        """Weigh related rows together, as copies of one text are no independent evidence."""
        parsed = np.array([own is not None for own in self._parses])
        groups = len(parsed) + np.arange(len(parsed))
        groups[parsed] = self._gathered(parsed).groups
        random = np.random.default_rng(list(self._name.encode()))
        # Exponential weights (the Bayesian bootstrap) never leave a fold without frauds.
        weights = random.exponential(size=(_RESAMPLES, 2 * len(parsed)))[:, groups]
        return np.vstack([np.ones(len(groups)), weights])

    @cached_property
    def _parses(self) -> list[PackedParse | None]:
        def parse() -> list[PackedParse | None]:
            return parse_packed(list(map(prepare, self.corpus.texts)), Recipe())

        return self._cached(f"parses {Recipe().parser.version}", _product("language"), parse)

    @cached_property
    def _ours(self) -> Floats:
        return self._cached("fraudlang", _product(), lambda: self._held_out(self._fit_and_score))

    def _fit_and_score(self, test: Booleans) -> Floats:
        """Fit as `train` does: its inner folds set the blend, and so affect the ranking."""
        known, new = self._gathered(~test), self._gathered(test)
        model = fit_model(known, Recipe())
        scores = np.zeros((1 + len(LEFT_OUT), len(test)))  # no text counts as least suspicious
        rows = np.flatnonzero(test & [own is not None for own in self._parses])
        for place, variant in enumerate([model, *map(partial(_without, model, known), LEFT_OUT)]):
            scores[place, rows] = variant.score_parses(new.parses, new.fields)
        return scores[:, test]

    def _gathered(self, chosen: Booleans) -> Corpus:
        labels = self.corpus.fraud[chosen].tolist()
        annotations = Annotations(labels, [{}] * len(labels), Columns(("text",)))
        return annotations.corpus([self._parses[row] for row in np.flatnonzero(chosen)])

    def _held_out(self, score: Callable[[Booleans], Floats]) -> Floats:
        found = list(map(score, self.tests))
        scores = np.zeros((*found[0].shape[:-1], len(self.corpus.rows)))
        for test, own in zip(self.tests, found, strict=True):
            scores[..., test] = own
        return scores

    def _cached[Result](
        self, what: str, code: Iterable[Path], work: Callable[[], Result]
    ) -> Result:
        """Keep a result for as long as the corpus and the files of `code` stay the same."""
        key = sha256(repr((what, self.corpus.texts, self.corpus.folds.tolist())).encode())
        for content in (self.corpus.fraud.tobytes(), *map(Path.read_bytes, code)):
            key.update(content)
        if not (file := self._cache / key.hexdigest()).exists():
            self._cache.mkdir(parents=True, exist_ok=True)
            file.write_bytes(pickle.dumps(work()))
        return pickle.loads(file.read_bytes())


def _product(*packages: str) -> list[Path]:
    """List the source of these packages, by default of all that a text model is fitted with."""
    root = Path(fraudlang.__file__).parent
    packages = packages or ("language", "models/text", "evaluation")
    return sorted(file for package in packages for file in (root / package).rglob("*.py"))


def _without(model: TextModel, known: Corpus, blocks: Sequence[str]) -> TextModel:
    """Leave blocks out. Each regression is fitted alone, so only the lexical one can change."""
    assert isinstance(model.method, Pooled)
    text = {name: part for name, part in model.method.parts.text.items() if name not in blocks}
    if set(blocks) & set(BLOCKS) - {"characters"}:
        recipe = Recipe(without=(*blocks, "characters", "word2vec", "pretrained"))
        text |= PartFitter(known, recipe).fit(np.arange(len(known.fraud))).text
    parts = replace(model.method.parts, text=text)
    return replace(model, method=Pooled(parts, expected_blend(parts)))
