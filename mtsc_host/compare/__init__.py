"""From results folders and published tables to ranks and tests. Start at `comparison.py`."""
