"""Choose the loader for a file, a folder or an object in memory."""

import inspect
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from mtsc_host.data.dataset import Dataset
from mtsc_host.errors import InputError, MtscError
from mtsc_host.first_party import install_hint
from mtsc_host.registry import Registry, installed


def load(
    path: object, *, format: str | None = None, registry: Registry | None = None, **options: Any
) -> Dataset:
    """Read `path` with the loader that claims its suffix, or with the one named by `format`.

    An object that is not a path goes to the loader that claims its class, as `"<dataframe>"`.
    """
    registry = registry or installed()
    source = Path(path).expanduser() if isinstance(path, str | PathLike) else path
    if isinstance(source, Path) and not source.exists():
        raise InputError(source, None, "there is no such file")
    name = format or choose_loader(source, registry)
    read = registry.loaders.load(name)
    try:
        inspect.signature(read).bind(source, **options)
    except TypeError as error:
        raise MtscError(f"wrong options for the {name} loader: {error}") from None
    data = read(source, **options)
    if not isinstance(data, Dataset):
        raise MtscError(f"the {name} loader returned a {type(data).__name__}, not a Dataset")
    return data


def choose_loader(source: object, registry: Registry) -> str:
    if isinstance(source, Path):
        suffixes = ["/" if source.is_dir() else source.suffix.lower()]
        subject = str(source)
    else:
        suffixes = [f"<{kind.__name__.lower()}>" for kind in type(source).__mro__]
        subject = f"a {type(source).__name__}"
    claims = [entry for entry in registry.loaders if set(suffixes) & set(entry.suffixes)]
    names = [
        entry.name
        for entry in claims
        if entry.recognises and resolve_name(entry.recognises)(source)
    ] or [entry.name for entry in claims if not entry.recognises]
    if len(names) == 1:
        return names[0]
    if names:
        raise MtscError(f"{' and '.join(names)} can each read {subject}; name one as the format")

    known = ", ".join(entry.name for entry in registry.loaders)
    advice = [install_hint("loader", suffixes[0]) or f"Name one as the format: {known}."]
    advice += [f"Also, {conflict}." for conflict in registry.loaders.conflicts()]
    advice += [f"{plugin} failed to load: {why}." for plugin, why in registry.broken.items()]
    raise MtscError(f"no installed loader claims {subject}. {' '.join(advice)}")
