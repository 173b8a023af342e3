"""Fraud in a table of transactions: PaySim, the ULB card file, or any other with a label."""

from fraudlang.jobs.table_training import compare
from fraudlang.models.transactions.model import TransactionModel
from fraudlang.shortcuts import shortcut

__all__ = ["TransactionModel", "compare", "score", "train"]

train, score = shortcut("train", "transactions"), shortcut("score", "transactions")
