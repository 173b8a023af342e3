"""Who wrote to whom."""
