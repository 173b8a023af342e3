"""Add, test and suggest rules."""
