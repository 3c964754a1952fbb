"""Which channels and times a model relies on, for any classifier."""
