"""Fitted state to JSON and a list of arrays, and back."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mtsc_host import MtscError
from mtsc_host.arrays import Array
from mtsc_host.state import fields_of, impurities
from mtsc_recordings.saving import classes


class Encoder:
    """Collects the arrays, each once however often it is used, and the plugins needed."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        self.plugins: dict[str, str] = {}
        self._places: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        if impurity := next(impurities(value), None):
            raise MtscError(f"the model cannot be saved: {impurity} is not plain data")
        return self._encode(value)

    def _encode(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if id(value) not in self._places:
                self._places[id(value)] = len(self.arrays)
                self.arrays.append(value)
            return {"array": self._places[id(value)]}
        if isinstance(value, np.generic):
            if value.dtype.kind in "biuU" or (value.dtype.kind == "f" and value.itemsize <= 8):
                return {"scalar": self._encode(value.item()), "type": value.dtype.str}
            return {"item": self._encode(np.asarray(value))}
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if (fields := fields_of(value)) is not None:
            return self._object(type(value), fields)
        if isinstance(value, list):
            return [self._encode(part) for part in value]
        if isinstance(value, tuple):
            return {"tuple": [self._encode(part) for part in value]}
        if isinstance(value, dict):
            return {"dict": {key: self._encode(part) for key, part in value.items()}}
        return value

    def _object(self, kind: type, fields: dict[str, Any]) -> Any:
        reference = check_savable(kind)
        if plugin := classes.owner(kind.__module__):
            self.plugins[plugin.name] = plugin.version
        parts = {name: self._encode(part) for name, part in fields.items()}
        return {"class": reference, "version": classes.state_version(kind), "fields": parts}


def check_savable(kind: type) -> str:
    """How a file names the class. What is saved must open again."""
    reference = f"{kind.__module__}:{kind.__qualname__}"
    try:
        classes.find_class(reference)
    except MtscError:
        raise MtscError(
            f"{reference} cannot be saved: a model file holds only the plain state of classes "
            "from classifier plugins, and no Java model"
        ) from None
    return reference


def decode(node: Any, arrays: Sequence[Array]) -> Any:
    match node:
        case None | bool() | int() | float() | str():
            return node
        case list():
            return [decode(part, arrays) for part in node]
        case {"array": int(place)} if 0 <= place < len(arrays):
            return arrays[place]
        case {"scalar": value, "type": str(code)} if np.dtype(code).kind in "biufU":
            return np.dtype(code).type(decode(value, arrays))
        case {"item": array}:
            return decode(array, arrays)[()]
        case {"float": str(text)}:
            return float(text)
        case {"tuple": list(parts)}:
            return tuple(decode(parts, arrays))
        case {"dict": dict(parts)}:
            return {key: decode(part, arrays) for key, part in parts.items()}
        case {"class": str(reference), "version": int(version), "fields": parts} if version > 0:
            kind = classes.find_class(reference)
            return classes.rebuild(kind, decode({"dict": parts}, arrays), version)
    raise ValueError(f"its state holds {str(node)[:60]!r}")
