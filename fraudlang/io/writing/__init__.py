"""Write results to files, pipes and terminals."""
