"""What is known of language beforehand: shipped word-piece vectors, and sentence encoders."""
