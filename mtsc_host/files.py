"""Write a file so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias
from zlib import crc32

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft's path. The draft replaces `path` if the block ends well."""
    given = Path(path).expanduser()
    if given.exists() and not given.is_file():  # A pipe or a device cannot be replaced.
        yield given
        return
    target = given.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=_draft_prefix(target), dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def remove(path: Path) -> None:
    """Delete a file, and any drafts of it that killed writers left behind."""
    target = path.resolve()
    target.unlink(missing_ok=True)
    for folder in target.parent.glob(f"{_draft_prefix(target)}*"):
        shutil.rmtree(folder, ignore_errors=True)


def _draft_prefix(target: Path) -> str:
    # The name itself may already be as long as a name can be.
    return f".draft-{crc32(os.fsencode(target.name)):08x}-"
