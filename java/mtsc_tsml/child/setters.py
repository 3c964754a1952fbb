"""From Python's names and values to Java's constructors and setters."""

import re
from collections.abc import Iterable
from typing import Any

import jpype

from mtsc_host.errors import MtscError
from mtsc_host.wording import did_you_mean
from mtsc_tsml.child.startup import find_class

#: Java type: the Python types that it takes, and the box that reflection needs.
_SCALARS: dict[str, tuple[tuple[type, ...], str]] = {
    "boolean": ((bool,), "Boolean"),
    "int": ((int,), "Integer"),
    "integer": ((int,), "Integer"),
    "long": ((int,), "Long"),
    "double": ((int, float), "Double"),
    "float": ((int, float), "Float"),
    "string": ((str,), "String"),
}


def construct(name: str, arguments: Any = ()) -> Any:
    constructors = find_class(name).getConstructors()
    constructor, values = _choose(constructors, arguments, f"the constructor of {name}")
    return constructor.newInstance(values)


def apply(model: Any, parameter: str, value: Any) -> None:
    """`num_trees` and `numTrees` both call `setNumTrees`. A tuple gives several arguments."""
    setters: dict[str, list[Any]] = {}
    for method in model.getClass().getMethods():
        if (name := method.getName()).startswith("set"):
            setters.setdefault(name[3:].lower().replace("_", ""), []).append(method)
    owner, key = model.getClass().getSimpleName(), parameter.lower().replace("_", "")
    if key not in setters:
        known = sorted(_snake_case(methods[0].getName()[3:]) for methods in setters.values())
        advice = did_you_mean(parameter, known, most=1) or f"It takes {', '.join(known)}."
        raise MtscError(f"{owner} has no setter for {parameter!r}. {advice}")
    method, values = _choose(setters[key], value, f"{owner}'s {parameter}")
    method.invoke(model, values)


def _choose(overloads: Iterable[Any], value: Any, what: str) -> tuple[Any, Any]:
    """The first overload that takes `value`, whole or spread, and the arguments for it."""
    overloads = sorted(overloads, key=str)  # Reflection promises no order.
    for overload in overloads:
        for values in [[value], *([value] if isinstance(value, tuple | list) else [])]:
            try:
                pairs = zip(values, overload.getParameterTypes(), strict=True)
                return overload, jpype.JObject[:]([_convert(*pair) for pair in pairs])
            except MtscError:
                raise
            except (TypeError, ValueError, OverflowError):
                continue
    forms = (f"({', '.join(map(_describe, form.getParameterTypes()))})" for form in overloads)
    raise MtscError(f"{what} takes {' or '.join(forms) or 'nothing'}, not {value!r}")


def _convert(value: Any, kind: Any) -> Any:
    if kind.isArray() and isinstance(value, tuple | list):
        items = [_convert(item, kind.getComponentType()) for item in value]
        return jpype.JClass(kind)(items)
    if kind.isEnum():
        for constant in kind.getEnumConstants():
            if constant.name().lower() == str(value).lower():
                return constant
    elif scalar := _SCALARS.get(kind.getSimpleName().lower()):
        if type(value) in scalar[0]:
            return jpype.JObject(value, jpype.JClass(f"java.lang.{scalar[1]}"))
    elif isinstance(value, str) and "." in value and kind.isAssignableFrom(find_class(value)):
        return construct(value)
    raise TypeError


def _describe(kind: Any) -> str:
    if kind.isEnum():
        return "|".join(constant.name() for constant in kind.getEnumConstants())
    return str(kind.getSimpleName())


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
