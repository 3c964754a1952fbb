"""What a results file says about the classifier that made it."""

import math
import platform
import re
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from mtsc_host.classifiers import ClassifierSpec
from mtsc_host.registry import installed

#: These cannot change a prediction, so they are no part of a classifier's identity.
_WITHOUT_EFFECT = frozenset({"checkpoint_dir", "n_jobs", "verbose"})
#: Module: distribution.
_LIBRARIES = {name: name for name in ("numpy", "scipy", "numba", "torch")} | {
    "sklearn": "scikit-learn"
}


def recorded_name(spec: ClassifierSpec) -> str:
    return str(ClassifierSpec(spec.name, _with_effect(spec.params)))


def recorded_parameters(model: Any) -> dict[str, Any]:
    """All of them, so that a changed default is noticed."""
    return {key: plain(value) for key, value in _with_effect(model.get_params(deep=False)).items()}


def versions(spec: ClassifierSpec) -> dict[str, str]:
    """Of Python, the host, the classifier's plugin and the numeric libraries in this process."""
    plugin = installed().classifiers.plugin(spec.name)
    return {
        "python": platform.python_version(),
        "mtsc-host": _host_version(),
        plugin.name: plugin.version,
        **{
            distribution: str(sys.modules[module].__version__)
            for module, distribution in _LIBRARIES.items()
            if module in sys.modules
        },
    }


def plain(value: Any) -> Any:
    """`value` in JSON's types, and the same in every process."""
    match value:
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case float() if not math.isfinite(value):
            return str(value)
        case None | str() | int() | float():
            return value
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case set() | frozenset():
            return sorted(map(plain, value), key=str)
        case _ if hasattr(value, "get_params") and not isinstance(value, type):
            return {type(value).__name__: recorded_parameters(value)}
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def _with_effect(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in parameters.items() if key not in _WITHOUT_EFFECT}


@cache
def _host_version() -> str:
    return version("mtsc-host")
