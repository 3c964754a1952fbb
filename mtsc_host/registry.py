"""Find the installed plugins, and look names up in what they offer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points, version
from typing import Any, Generic, TypeVar

import pluggy

from mtsc_host import builtin, hooks
from mtsc_host.errors import MtscError
from mtsc_host.first_party import install_hint
from mtsc_host.wording import did_you_mean

E = TypeVar("E", bound=hooks.Entry)


@dataclass(frozen=True)
class Plugin:
    """The distribution that offers an entry."""

    name: str
    version: str


class Catalogue(Generic[E]):
    """The entries of one hook. A name claimed twice is an error to use, and harms no other."""

    def __init__(self, kind: str, entry_type: type[E], broken: dict[str, str]) -> None:
        self.kind = kind
        self.entry_type = entry_type
        self._broken = broken
        self._claims: dict[str, list[tuple[E, Plugin]]] = {}

    def add(self, entry: E, plugin: Plugin) -> None:
        self._claims.setdefault(entry.name, []).append((entry, plugin))

    def __iter__(self) -> Iterator[E]:
        """The usable entries, in the order that they were registered."""
        return (claims[0][0] for claims in self._claims.values() if len(claims) == 1)

    def __contains__(self, name: str) -> bool:
        return self._key(name) in self._claims

    def __getitem__(self, name: str) -> E:
        return self._claim(name)[0]

    def plugin(self, name: str) -> Plugin:
        return self._claim(name)[1]

    def load(self, name: str) -> Any:
        """Import what `name` refers to."""
        entry, plugin = self._claim(name)
        try:
            return entry.load()
        except Exception as error:
            raise MtscError(
                f"{plugin.name} cannot load its {self.kind} {name!r}: {_describe(error)}"
            ) from error

    def conflicts(self) -> list[str]:
        return [self._conflict(name) for name, claims in self._claims.items() if len(claims) > 1]

    def _key(self, name: str) -> str:
        prefix, colon, _ = name.partition(":")
        return name if name in self._claims else prefix + colon

    def _claim(self, name: str) -> tuple[E, Plugin]:
        key = self._key(name)
        if key not in self._claims:
            raise MtscError(self._unknown(name))
        if len(self._claims[key]) > 1:
            raise MtscError(self._conflict(key))
        return self._claims[key][0]

    def _conflict(self, name: str) -> str:
        rivals = " and ".join(plugin.name for _, plugin in self._claims[name])
        return f"the {self.kind} {name!r} is claimed by {rivals}; uninstall one of them"

    def _unknown(self, name: str) -> str:
        advice = (
            install_hint(self.kind, self._key(name))
            or did_you_mean(name.replace("_", "-"), self._claims)
            or "`mtsc list` shows what is installed."
        )
        failures = (f" {plugin} failed to load: {why}." for plugin, why in self._broken.items())
        return f"there is no {self.kind} {name!r}. {advice}{''.join(failures)}"


class Registry:
    """What the host and the given plugins offer. `installed()` is the usual one."""

    def __init__(self, plugins: Iterable[EntryPoint] = ()) -> None:
        #: Why each plugin that could not be loaded failed.
        self.broken: dict[str, str] = {}
        self.classifiers = Catalogue("classifier", hooks.ClassifierEntry, self.broken)
        self.loaders = Catalogue("loader", hooks.LoaderEntry, self.broken)
        self.evaluators = Catalogue("evaluator", hooks.EvaluatorEntry, self.broken)
        self.executors = Catalogue("executor", hooks.ExecutorEntry, self.broken)
        self.commands = Catalogue("command", hooks.CommandEntry, self.broken)

        self.register(builtin, Plugin("mtsc-host", version("mtsc-host")))
        for point in plugins:
            dist = point.dist
            plugin = Plugin(dist.name, dist.version) if dist else Plugin(point.name, "unknown")
            try:
                self.register(point.load(), plugin)
            except (Exception, SystemExit) as error:
                self.broken[plugin.name] = _describe(error)

    @property
    def catalogues(self) -> list[Catalogue[Any]]:
        return [self.classifiers, self.loaders, self.evaluators, self.executors, self.commands]

    def register(self, implementations: object, plugin: Plugin) -> None:
        """Add all that one plugin's hooks return or, if any of them is faulty, nothing."""
        # A manager per plugin keeps one plugin's failure out of the others' hook calls.
        manager = pluggy.PluginManager("mtsc")
        manager.add_hookspecs(hooks)
        manager.register(implementations)
        manager.check_pending()
        offers = [
            (catalogue, entry)
            for catalogue in self.catalogues
            for entries in getattr(manager.hook, f"mtsc_{catalogue.kind}s")()
            for entry in entries
        ]
        for catalogue, entry in offers:
            if not isinstance(entry, catalogue.entry_type):
                raise TypeError(f"{entry!r} is not a {catalogue.entry_type.__name__}")
        for catalogue, entry in offers:
            catalogue.add(entry, plugin)


@cache
def installed() -> Registry:
    """The host and every plugin in this environment."""
    return Registry(sorted(entry_points(group="mtsc"), key=lambda point: point.name))


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
