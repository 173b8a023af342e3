"""The model of transactions."""
