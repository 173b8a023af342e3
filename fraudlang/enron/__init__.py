"""Persons of interest in the Enron table of pay and mail, or in another of the same columns."""

from fraudlang.enron.comparing import compare
from fraudlang.enron.model import EnronModel
from fraudlang.enron.scoring import score
from fraudlang.enron.training import train

__all__ = ["EnronModel", "compare", "score", "train"]
