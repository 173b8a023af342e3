"""Events, parses and scores in Postgres."""
