"""Where the jars are, and how much memory and time Java may use."""

import os
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from mtsc_host.errors import MtscError
from mtsc_tsml.errors import TSML_HOME

CLASSPATH, HEAP, TIMEOUT = "MTSC_TSML_CLASSPATH", "MTSC_TSML_HEAP", "MTSC_TSML_TIMEOUT"
#: A week, which is what the bake off allowed a run.
LONGEST_TIMEOUT = 7 * 24 * 3600

Classpath: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]]


def classpath_entries(given: Classpath | None) -> tuple[str, ...]:
    """Absolute paths that exist. As in Java, `folder/*` stands for the jars in a folder."""
    given = given or os.environ.get(CLASSPATH, "")
    parts = os.fspath(given).split(os.pathsep) if isinstance(given, str | PathLike) else given
    entries = []
    for path in (Path(text).expanduser() for part in parts if (text := str(part).strip())):
        found = (
            sorted(path.parent.glob("*.[jJ][aA][rR]")) if path.name in ("*", "*.jar") else [path]
        )
        if not found or not found[0].exists():
            raise MtscError(f"the Java classpath names {path}, and there is no such jar or folder")
        entries += [str(entry.absolute()) for entry in found]
    if not entries:
        raise MtscError(
            f"Java classifiers need a classpath. Build tsml by the instructions at {TSML_HOME}, "
            f"and set {CLASSPATH} to its jar and its libraries, separated by '{os.pathsep}'."
        )
    return tuple(entries)


def heap_size(given: str | None) -> str | None:
    """As `-Xmx` takes it. None leaves Java's default, a quarter of the machine's memory."""
    text = os.environ.get(HEAP) or None if given is None else str(given)
    if text is None:
        return None
    if size := re.fullmatch(r"([1-9]\d*) ?([mg])i?b?", text.strip().lower()):
        return size[1] + size[2]
    raise MtscError(f"the Java heap must be a whole size such as '512m' or '4g', not {text!r}")


def timeout_seconds(given: float | None) -> float:
    value = os.environ.get(TIMEOUT) or LONGEST_TIMEOUT if given is None else given
    try:
        if float(value) > 0:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise MtscError(f"the Java timeout must be a positive number of seconds, not {value!r}")
