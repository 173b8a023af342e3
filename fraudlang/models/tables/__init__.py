"""The tabular core that the Enron and transaction models share."""
