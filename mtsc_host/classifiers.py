"""From text such as `rocket(n_kernels=500)` to a classifier."""

from __future__ import annotations

import ast
import inspect
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mtsc_host.errors import MtscError
from mtsc_host.registry import Registry, installed
from mtsc_host.wording import did_you_mean

if TYPE_CHECKING:
    from mtsc_host.base import BaseClassifier


@dataclass(frozen=True)
class ClassifierSpec:
    """A registered name with parameters. `str` gives one spelling for equal specs."""

    name: str
    params: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> ClassifierSpec:
        """Values are Python literals or bare words. Nothing is evaluated."""
        name, bracket, rest = text.strip().partition("(")
        if not bracket:
            return cls(name)
        try:
            match ast.parse(f"_({rest}", mode="eval").body:
                case ast.Call(func=ast.Name(), args=[], keywords=keywords):
                    params = {item.arg: _value(item.value) for item in keywords if item.arg}
                    if len(params) == len(keywords):
                        return cls(name.strip(), params)
        except (SyntaxError, TypeError, ValueError):
            pass
        raise MtscError(f"cannot read {text!r}: write name(parameter=value, other='text')")

    def __str__(self) -> str:
        params = ",".join(f"{key}={value!r}" for key, value in sorted(self.params.items()))
        return f"{self.name}({params})" if params else self.name


def split_specs(text: str) -> list[ClassifierSpec]:
    """Parse a list of classifiers, split at the commas outside brackets and quotes."""
    parts, depth = [""], 0
    for token in re.findall(r"""'[^']*'|"[^"]*"|.""", text, flags=re.DOTALL):
        depth += (token == "(") - (token == ")")
        if token == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [ClassifierSpec.parse(part) for part in parts if part.strip()]


def make_classifier(
    spec: str | ClassifierSpec, /, *, registry: Registry | None = None, **params: Any
) -> BaseClassifier:
    """An unfitted classifier. Parameters written in `spec` win over those in `params`."""
    if isinstance(spec, str):
        spec = ClassifierSpec.parse(spec)
    factory = (registry or installed()).classifiers.load(spec.name)
    _, colon, variant = spec.name.partition(":")
    params |= spec.params
    _check_parameter_names(spec.name, factory, params)
    model: BaseClassifier = factory(variant, **params) if colon else factory(**params)
    return model


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return {"true": True, "false": False}.get(node.id, node.id)
    if isinstance(node, ast.List | ast.Tuple):
        return tuple(_value(item) for item in node.elts)
    return ast.literal_eval(node)


def _check_parameter_names(name: str, factory: Any, params: dict[str, Any]) -> None:
    known = inspect.signature(factory).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        return
    for key in params:
        if key not in known:
            advice = did_you_mean(key, known, most=1) or f"It takes {', '.join(known)}."
            raise MtscError(f"{name} has no parameter {key!r}. {advice}")
