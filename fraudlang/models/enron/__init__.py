"""The model of persons of interest."""
