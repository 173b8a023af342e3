"""From scores to risks and actions: what the store knows, rules and thresholds."""
