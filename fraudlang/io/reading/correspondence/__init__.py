"""Read who wrote to whom."""
