"""The numbered lines of a text file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeAlias

from mtsc_host import progress
from mtsc_host.errors import InputError

#: Characters in one line, which is one case. The archive's longest has about 2 million.
MAX_LINE = 1 << 28
_PROGRESS_STEP = 1 << 22
_VALUES = re.compile(r"""['"(]?[-+.\d?][-+.\deE]*\s*[,:]\s*[-+.\d?]""")

Lines: TypeAlias = Iterator[tuple[int, str]]


@contextmanager
def open_lines(path: Path, comments: str = "#%") -> Iterator[Lines]:
    """Yield the lines that are neither blank nor comments, with their white space."""
    # Some of the archive's comments are not UTF-8. Stray bytes anywhere else are refused later.
    with (
        path.open(encoding="utf-8-sig", errors="surrogateescape") as file,
        progress.task(f"Reading {path.name}", path.stat().st_size) as advance,
    ):
        yield _numbered(path, file, comments, advance)


def header_lines(path: Path, lines: Lines) -> Iterator[tuple[int, str, str]]:
    """Each `@tag` line's number, tag in lower case and remainder, up to and including `@data`."""
    number = 1
    for number, line in lines:
        line = line.strip()
        if _VALUES.match(line):
            raise InputError(path, number, "values come before the @data line")
        if line.startswith("@"):
            tag, *rest = line.split(maxsplit=1)
            tag, remainder = tag[1:].lower(), "".join(rest)
            if tag == "data" and remainder and remainder[0] not in "#%":
                raise InputError(path, number, "@data must be on a line of its own")
            yield number, tag, remainder
            if tag == "data":
                return
    raise InputError(path, number, "the file ends before its @data line")


def _numbered(path: Path, file: TextIO, comments: str, advance: progress.Advance) -> Lines:
    empty, unreported = True, 0
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
        if "\0" in line:
            raise InputError(path, number, "this is not UTF-8 text; save the file as UTF-8")
        if len(line) > MAX_LINE:
            raise InputError(path, number, f"the line is longer than {MAX_LINE:,} characters")
        if (unreported := unreported + len(line)) > _PROGRESS_STEP:
            advance(unreported)
            unreported = 0
        if (start := line.lstrip()[:1]) and start not in comments:
            empty = False
            yield number, line
    if empty:
        raise InputError(path, 1, "the file is empty")
