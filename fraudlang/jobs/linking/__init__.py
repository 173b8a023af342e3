"""The job behind `fraudlang link`."""
