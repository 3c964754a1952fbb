"""A module per command, over the Python function of the same name."""
