"""Whole jobs, from a file to the store: the public functions behind the commands."""
