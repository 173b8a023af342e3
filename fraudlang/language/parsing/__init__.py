"""Two dependency parsers behind one label scheme."""
