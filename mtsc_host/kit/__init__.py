"""What plugins share. Only plugins import this package, and they bring numba."""
