"""Read the files that analysts hold into columns, rows and labels."""
