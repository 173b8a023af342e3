"""Train the built-in parser from a treebank. Needs the `parser-training` extra."""
