"""Results as files, pipes and terminal tables."""
