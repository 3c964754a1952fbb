"""Which classes a model file may name, and how one is rebuilt without calling any of its code."""

import dataclasses
import inspect
from functools import cache
from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator

from mtsc_host import MtscError
from mtsc_host.registry import Plugin, installed

_KIT = "mtsc_host.kit"


@cache
def trusted_packages() -> dict[str, Plugin]:
    """The kit, and each package that offers a classifier.

    A prefix such as `tsml:` does not count, since its parameter names code to run.
    """
    registry = installed()
    packages = {_KIT: registry.loaders.plugin("ts")}
    for entry in registry.classifiers:
        package = entry.target.partition(":")[0].partition(".")[0]
        if not entry.name.endswith(":") and package != "mtsc_host":
            packages[package] = registry.classifiers.plugin(entry.name)
    return packages


def owner(module: str) -> Plugin | None:
    """The plugin that `module` belongs to, if a file may name it."""
    parts = module.split(".")
    if all(part.isidentifier() and not part.startswith("__") for part in parts):
        return trusted_packages().get(_KIT if module.startswith(f"{_KIT}.") else parts[0])
    return None


def find_class(reference: str) -> type:
    module, _, name = reference.partition(":")
    if not owner(module):
        raise MtscError(f"it names {reference[:100]!r}, which is in no installed classifier plugin")
    try:
        found = vars(import_module(module)).get(name)
    except ImportError as error:
        raise MtscError(f"it needs {module}, which cannot be imported: {error}") from None
    if not (isinstance(found, type) and owner(found.__module__) and _is_plain(found)):
        raise MtscError(f"it names {reference[:100]!r}, which is no class of fitted state here")
    return found


def state_version(kind: type) -> int:
    return int(getattr(kind, "state_version", 1))


def rebuild(kind: Any, fields: dict[str, Any], version: int) -> Any:
    if version > state_version(kind):
        plugin = owner(kind.__module__)
        raise MtscError(
            f"its {kind.__name__} is from a newer release; upgrade {plugin and plugin.name}"
        )
    for older in range(version, state_version(kind)):
        fields = kind.migrate_state(fields, older)
    if any(name.startswith("__") for name in fields):
        raise ValueError(f"{kind.__name__} has a field with a reserved name")

    # A parameter that a later release added takes its default.
    defaults, names = _parameters(kind)
    fields = fields | {name: value for name, value in defaults.items() if name not in fields}
    if not issubclass(kind, BaseEstimator) and set(fields) != set(names):
        differences = sorted(set(fields).symmetric_difference(names))
        raise MtscError(f"its {kind.__name__} differs from the installed one in {differences}")
    if issubclass(kind, tuple):
        return tuple.__new__(kind, [fields[name] for name in names])
    value = object.__new__(kind)
    if hasattr(value, "__dict__"):
        vars(value).update(fields)
    else:
        for name, part in fields.items():
            object.__setattr__(value, name, part)
    return value


def _is_plain(kind: type) -> bool:
    is_named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
    return issubclass(kind, BaseEstimator) or is_named_tuple or dataclasses.is_dataclass(kind)


@cache
def _parameters(kind: type) -> tuple[dict[str, Any], list[str]]:
    """The defaults, and the names of all the fields."""
    if dataclasses.is_dataclass(kind):
        items = dataclasses.fields(kind)
        defaults = {item.name: item.default for item in items}
        absent: Any = dataclasses.MISSING
    else:
        defaults = {name: p.default for name, p in inspect.signature(kind).parameters.items()}
        absent = inspect.Parameter.empty
    return {name: value for name, value in defaults.items() if value is not absent}, list(defaults)
