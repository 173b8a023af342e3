"""The work behind `fraudlang people`."""
