"""From event text to parses, dependency rows and scores."""
