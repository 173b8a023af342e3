"""The work behind each method of the workspace and each route of the service."""
