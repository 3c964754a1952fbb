"""Check an estimator's parameters at the start of `_fit`, with messages that name them."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from mtsc_host.errors import MtscError


def check_int(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise MtscError(f"{name} must be a whole number {_range(least, most)}, not {value!r}")
    return int(value)


def check_float(name: str, value: Any, least: float = 0, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        raise MtscError(f"{name} must be a number {_range(least, most)}, not {value!r}")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in tuple(choices):
        raise MtscError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_flag(name: str, value: Any) -> None:
    check_choice(name, value, (True, False))


def check_n_jobs(n_jobs: Any) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or int(n_jobs) == 0):
        raise MtscError(f"n_jobs must be a number of threads, or -1 for every core, not {n_jobs!r}")


def make_generator(random_state: Any) -> np.random.Generator:
    """The source of all of one fit's randomness. `spawn` gives a stream per piece of work."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    elif not (random_state is None or isinstance(random_state, np.random.Generator)):
        check_int("random_state", random_state, least=0)
    return np.random.default_rng(random_state)


def _range(least: float, most: float) -> str:
    return f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
