"""Whether a worker would run the same code as the driver."""

from collections.abc import Iterable
from importlib.metadata import entry_points, requires, version

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mtsc_host.registry import installed


def plugin_versions() -> dict[str, str]:
    """Of the host and every plugin in this environment. None is imported."""
    plugins = (point.dist for point in entry_points(group="mtsc") if point.dist)
    found: dict[str, str] = {canonicalize_name(dist.name): dist.version for dist in plugins}
    return found | {"mtsc-host": version("mtsc-host")}


class Expectation:
    """A worker needs the classifiers' plugins, and the plugins that those depend on.

    Any other classifier plugin may be absent. It may not differ, as a parameter can name it.
    """

    def __init__(self, classifiers: Iterable[str]) -> None:
        ours, catalogue = plugin_versions(), installed().classifiers
        self._needed = {"mtsc-host", "mtsc-dask"}
        pending = [catalogue.plugin(name).name for name in classifiers]
        while pending:
            name = canonicalize_name(pending.pop())
            if name in ours and name not in self._needed:
                self._needed.add(name)
                pending += (Requirement(text).name for text in requires(name) or ())
        possible = {canonicalize_name(catalogue.plugin(entry.name).name) for entry in catalogue}
        self._versions = {name: ours[name] for name in ours if name in self._needed | possible}

    def differences(self, theirs: dict[str, str]) -> list[str]:
        return [
            f"has {name} {theirs[name]}, not {wanted}" if name in theirs else f"lacks {name}"
            for name, wanted in sorted(self._versions.items())
            if theirs.get(name) != wanted and (name in theirs or name in self._needed)
        ]
