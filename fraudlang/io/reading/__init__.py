"""From the files that analysts hold to columns, rows and labels."""
