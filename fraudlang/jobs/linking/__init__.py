"""The work behind `fraudlang link` and `fraudlang hands`."""
