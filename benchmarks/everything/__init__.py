"""Time every command, script, request, page, Python call and shipped query."""
