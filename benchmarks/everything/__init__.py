"""Time every command, script, Python call and shipped query."""
