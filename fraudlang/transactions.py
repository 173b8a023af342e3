"""Fraud in a table of transactions: PaySim, the ULB card file, or any other with a label."""

from typing import TYPE_CHECKING

from fraudlang.exports import on_first_use

if TYPE_CHECKING:
    from fraudlang.jobs.transaction_learning import compare as compare
    from fraudlang.jobs.transaction_learning import train as train
    from fraudlang.jobs.transaction_scoring import score as score
    from fraudlang.models.transactions.model import TransactionModel as TransactionModel

_HOMES = {
    "TransactionModel": "models.transactions.model",
    "compare": "jobs.transaction_learning",
    "score": "jobs.transaction_scoring",
    "train": "jobs.transaction_learning",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:
    __getattr__, __dir__ = on_first_use(__name__, _HOMES), __all__.copy
