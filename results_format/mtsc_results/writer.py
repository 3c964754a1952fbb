"""Write a results file so that it appears whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from mtsc_results.grid import format_grid
from mtsc_results.header import format_header
from mtsc_results.results import Results


def write_results(results: Results, path: str | os.PathLike[str]) -> None:
    """Create or replace `path`, with its folders. Impossible results raise `ValueError`."""
    results.check()
    header = format_header(results).encode("ascii")
    lines = format_grid(results.true, results.predicted, results.probabilities)

    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{path.name}.draft-"
    draft = path.with_name(prefix + uuid4().hex)
    try:
        draft.write_bytes(header + lines)
        draft.replace(path)
    except FileNotFoundError:
        # Another writer of the same file finished first, and swept this draft away.
        if not path.is_file():
            raise
    finally:
        draft.unlink(missing_ok=True)
    _sweep(path.parent, prefix)


def _sweep(folder: Path, prefix: str) -> None:
    """Remove the drafts that killed writers of this file left behind."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(prefix):
                with suppress(OSError):
                    Path(entry).unlink()
