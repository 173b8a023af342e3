"""Find fraud by the way it is written."""
