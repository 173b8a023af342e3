"""From text to dependencies: cleaning, parsing, vectors and encoders."""
