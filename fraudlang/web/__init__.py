"""The HTML report: what goes into it, and the page that shows it."""
