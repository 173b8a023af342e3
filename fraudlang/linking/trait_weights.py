"""Learn how much each trait says about who wrote a text: by its kind, rarity and persistence."""

import numpy as np

from fraudlang.arrays import Booleans, Floats, Hashes, Integers, starts_of_runs
from fraudlang.linking.profiles import Profiles
from fraudlang.linking.templates import TEMPLATES
from fraudlang.linking.traits import templates_of

_WEIGHTS = np.array([template.weights for template in TEMPLATES], np.float32)
_FEW_TEXTS, _MANY_TEXTS = 5, 25  # of a writer. With many, faint habits can be told from chance.
_TEXT_RARITY_SHARE = 0.3  # with many texts; the rest is a trait's rarity among writers
_RARITY_POWER = 1.5
_USUAL_PERSISTENCE = 0.1  # which is assumed of a trait, as firmly as three writers could show
_USUAL_WRITERS = 3
_PERSISTENCE_SHARE = 0.4  # of a usual trait's weight


class TraitWeights:
    def __init__(self, known: Profiles, hands: Integers) -> None:
        """Learn from the known texts. `hands` gives each one's writer, in rising order."""
        bounds = known.places.indptr[:-1]
        names, hands, sizes = np.unique(hands, return_inverse=True, return_counts=True)
        usual = float(np.median(sizes[names >= 0]))
        many = float(np.interp(np.log(usual), np.log([_FEW_TEXTS, _MANY_TEXTS]), [0, 1]))
        self._kinds = _WEIGHTS[:, 0] ** (1 - many) * _WEIGHTS[:, 1] ** many
        by = hands.astype(np.int16)[known.places.indices]
        is_first = starts_of_runs(by)
        is_first[bounds] = True
        self._writers = np.add.reduceat(is_first, bounds, dtype=np.int16)
        self._texts = np.diff(known.places.indptr).astype(np.int16)
        self._by_writers = _rarities(len(sizes)) * (1 - _TEXT_RARITY_SHARE * many)
        self._by_texts = _rarities(len(hands)) * (_TEXT_RARITY_SHARE * many / 2)

        # An entry for each trait and each writer who shows it.
        firsts = np.flatnonzero(is_first)
        shown = np.diff(firsts, append=len(by)).astype(np.float32)
        others = (sizes - 1).astype(np.float32)[by[firsts]]
        bounds = np.cumsum(self._writers) - self._writers
        texts = np.add.reduceat(shown * (others > 0), bounds)
        again = np.add.reduceat(shown * (shown - 1) / np.maximum(others, 1), bounds)
        # How much likelier a trait is in its writer's other texts than in any, from 0 to 1.
        chance = texts * texts / max(1, int(sizes[sizes > 1].sum()))
        assumed = _USUAL_WRITERS * max(_FEW_TEXTS, usual)
        persistence = (again - chance + assumed * _USUAL_PERSISTENCE) / (texts - chance + assumed)
        self._boosts = 1 + _PERSISTENCE_SHARE * (persistence.clip(0) / _USUAL_PERSISTENCE - 1)

    def of_known(self, traits: Hashes) -> Floats:
        rarities = self._by_writers[self._writers] * self._boosts + self._by_texts[self._texts]
        return self._kinds[templates_of(traits)] * rarities

    def of_new(self, traits: Hashes, rows: Integers, is_known: Booleans, stranger: bool) -> Floats:
        """Weigh traits, which have `rows` among the known. A `stranger` makes each less rare."""
        rarities = self._by_writers[self._writers[rows] * is_known + stranger]
        rarities *= np.where(is_known, self._boosts[rows], 1)
        rarities += self._by_texts[self._texts[rows] * is_known + stranger]
        return self._kinds[templates_of(traits)] * rarities


def _rarities(total: int) -> Floats:
    """Tabulate a trait's inverse frequency, for each number of `total` that may show it.

    One counts as two, or a trial's text would make its own traits rarer.
    """
    inverse = np.log((total + 3) / (np.arange(total + 2).clip(2) + 1)) + 1
    return (inverse**_RARITY_POWER).astype(np.float32)
