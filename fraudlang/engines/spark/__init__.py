"""`--engine spark`: the local engine's own code, run on Spark's executors."""
