"""Turn scores into risks and actions, by what the store knows, rules and thresholds."""
