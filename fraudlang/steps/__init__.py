"""The steps of a job that the local engine and Spark both run."""
