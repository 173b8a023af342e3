"""Fraud in a table of transactions: PaySim, the ULB card file, or any other with a label."""

from fraudlang.transactions.comparing import compare
from fraudlang.transactions.model import TransactionModel
from fraudlang.transactions.scoring import score
from fraudlang.transactions.training import train

__all__ = ["TransactionModel", "compare", "score", "train"]
