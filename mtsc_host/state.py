"""What a fitted model may hold, so that it can be saved without pickle."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator


def fields_of(value: Any) -> dict[str, Any] | None:
    """The named parts of an estimator, a named tuple or a dataclass. None for anything else."""
    if isinstance(value, BaseEstimator):
        return dict(vars(value))
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def impurities(value: Any, path: str = "model") -> Iterator[str]:
    """Name each part that is not a number, text, None, an array of those, or a container."""
    if value is None or isinstance(value, bool | int | float | str):
        return
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return
    if (fields := fields_of(value)) is not None:
        for name, part in fields.items():
            yield from impurities(part, f"{path}.{name}")
    elif type(value) in (list, tuple):
        for index, part in enumerate(value):
            yield from impurities(part, f"{path}[{index}]")
    elif type(value) is dict and all(isinstance(key, str) for key in value):
        for key, part in value.items():
            yield from impurities(part, f"{path}[{key!r}]")
    else:
        yield f"{path} ({type(value).__name__})"
