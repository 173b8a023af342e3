"""Persons of interest in the Enron table of pay and mail, or in another of the same columns."""

from fraudlang.models.enron.comparing import compare
from fraudlang.models.enron.model import EnronModel
from fraudlang.shortcuts import shortcut

__all__ = ["EnronModel", "compare", "score", "train"]

train, score = shortcut("train", "enron"), shortcut("score", "enron")
