"""The steps that score one batch, which the local engine and Spark both run."""
