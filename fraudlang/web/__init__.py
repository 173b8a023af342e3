"""The pages, live and exported: the data that goes into them, and their scripts and styles."""
