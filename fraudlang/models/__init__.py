"""The models, and the folders that they are saved in."""
