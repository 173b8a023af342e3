"""Persons of interest in the Enron table of pay and mail, or in another of the same columns."""

from typing import TYPE_CHECKING

from fraudlang.exports import on_first_use

if TYPE_CHECKING:
    from fraudlang.jobs.people_scoring import score as score
    from fraudlang.models.enron.comparing import compare as compare
    from fraudlang.models.enron.model import EnronModel as EnronModel
    from fraudlang.models.enron.training import train as train

_HOMES = {
    "EnronModel": "models.enron.model",
    "compare": "models.enron.comparing",
    "score": "jobs.people_scoring",
    "train": "models.enron.training",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:
    __getattr__, __dir__ = on_first_use(__name__, _HOMES), __all__.copy
