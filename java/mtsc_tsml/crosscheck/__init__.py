"""Compare classifiers with their Java counterparts on identical resamples."""

DEFAULT_RESAMPLES = 5
#: The difference in accuracy, either way, within which two classifiers count as equivalent.
DEFAULT_MARGIN = 0.03
