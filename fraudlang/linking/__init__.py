"""Tie events together: to known writers by style, and into campaigns by wording and contacts."""
