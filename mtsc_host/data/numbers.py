"""Turn comma-separated text into float64, exactly."""

import numpy as np

from mtsc_host.arrays import Floats


def parse_numbers(text: str) -> Floats:
    return np.loadtxt([text.replace("?", "nan")], delimiter=",", comments=None, ndmin=1)
