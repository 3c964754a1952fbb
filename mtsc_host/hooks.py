"""The plugin contract: five hooks, each returning names with lazy references.

A plugin is a module named by an entry point in the group `mtsc`. It imports nothing but this
module, so that listing what is installed loads no algorithm.
"""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from pkgutil import resolve_name
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("mtsc")
hookimpl = pluggy.HookimplMarker("mtsc")


@dataclass(frozen=True)
class Entry:
    """A name, the `module:attribute` behind it, and one line for `mtsc list`."""

    name: str
    target: str
    summary: str = ""

    def load(self) -> Any:
        return resolve_name(self.target)


@dataclass(frozen=True)
class JavaCounterpart:
    """The tsml classifier that `mtsc crosscheck` compares with, such as `tsml:DTW_D`.

    `exact` promises agreement on every case, where otherwise accuracy must be equivalent.
    """

    classifier: str
    exact: bool = False


@dataclass(frozen=True)
class ClassifierEntry(Entry):
    """Targets a classifier class, called with `random_state`, `n_jobs` and the user's parameters.

    A name that ends in a colon claims every name that starts with it. Whatever follows a colon is
    the class's first argument. `components` are the classifiers whose train and test results the
    class can combine in place of fitting, through its `combine` method.
    """

    _: KW_ONLY
    java: JavaCounterpart | None = None
    components: tuple[str, ...] = ()


@dataclass(frozen=True)
class LoaderEntry(Entry):
    """Targets `load(path, **options) -> Dataset`.

    `suffixes` are in lower case, with `""` for none and `"/"` for a folder. A class name such as
    `"<dataframe>"` claims objects of that class in place of a path. Where formats share a suffix,
    `recognises` targets a quick `(path) -> bool`, and such loaders are asked first.
    """

    _: KW_ONLY
    suffixes: tuple[str, ...] = ()
    recognises: str | None = None


@dataclass(frozen=True)
class EvaluatorEntry(Entry):
    """Targets `score(results: mtsc_results.Results) -> float`, NaN where it is undefined."""

    _: KW_ONLY
    higher_is_better: bool = True


class ExecutorEntry(Entry):
    """Targets a class that follows `mtsc_host.run.executor.Executor`."""


class CommandEntry(Entry):
    """Targets a click command, which becomes `mtsc <name>`."""


@hookspec
def mtsc_classifiers() -> Iterable[ClassifierEntry]:
    """Classifiers, for `make_classifier` and every `-c` option."""
    return ()


@hookspec
def mtsc_loaders() -> Iterable[LoaderEntry]:
    """File formats, for `load` and every command that reads data."""
    return ()


@hookspec
def mtsc_evaluators() -> Iterable[EvaluatorEntry]:
    """Scores of one results file."""
    return ()


@hookspec
def mtsc_executors() -> Iterable[ExecutorEntry]:
    """Places where `mtsc run` can run its jobs."""
    return ()


@hookspec
def mtsc_commands() -> Iterable[CommandEntry]:
    """Subcommands of `mtsc`."""
    return ()
