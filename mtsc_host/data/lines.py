"""The numbered lines of a text file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO, TypeAlias

from mtsc_host import progress
from mtsc_host.errors import InputError

#: Characters in one line, which is one case. The archive's largest case has 363,150 values.
MAX_LINE = 1 << 28
_STEP = 1 << 18
#: A smaller file is read before a progress bar could be seen.
_BAR_FROM = 1 << 25
_VALUES = re.compile(r"""['"(]?[-+.\d?][-+.\deE]*\s*[,:]\s*[-+.\d?]""")

Lines: TypeAlias = Iterator[tuple[int, str]]


@contextmanager
def open_lines(path: Path, comments: str = "#%") -> Iterator[Lines]:
    """Yield the lines that are neither blank nor comments, without their line ends."""
    size = path.stat().st_size
    bar = progress.task(f"Reading {path.name}", size) if size > _BAR_FROM else nullcontext()
    # Some of the archive's comments are not UTF-8. Stray bytes anywhere else are refused later.
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file, bar as advance:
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


def _numbered(path: Path, file: TextIO, comments: str, advance: progress.Advance | None) -> Lines:
    empty, count = True, 0
    while text := file.read(_STEP) + file.readline(MAX_LINE):
        lines = text.split("\n")
        if "\0" in text:
            number = count + 1 + text.count("\n", 0, text.index("\0"))
            raise InputError(path, number, "this is not UTF-8 text; save the file as UTF-8")
        if max(map(len, lines)) >= MAX_LINE:
            number = count + 1 + lines.index(max(lines, key=len))
            raise InputError(path, number, f"the line reaches the limit of {MAX_LINE:,} characters")
        for number, line in enumerate(lines, count + 1):
            # The empty text is in every text, so blank lines are dropped too.
            if line.lstrip()[:1] not in comments:
                empty = False
                yield number, line
        count += len(lines) - 1
        if advance:
            advance(len(text))
    if empty:
        raise InputError(path, 1, "the file is empty")
