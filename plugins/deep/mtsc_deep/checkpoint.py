"""A fit's state on disk, so that the same fit can go on after it is killed."""

import hashlib
import os
import tempfile
import warnings
import zipfile
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from mtsc_host import files
from mtsc_host.arrays import Array
from mtsc_host.errors import MtscError

SECONDS_BETWEEN_SAVES = 30.0


class Checkpoint:
    """One file, named after the settings and the data, so that many fits can share a folder."""

    def __init__(self, folder: Any, settings: str, *data: Array) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise MtscError(f"checkpoint_dir must be a folder's path or None, not {folder!r}")
        digest = hashlib.sha256(repr((settings, [part.shape for part in data])).encode())
        for part in data:
            digest.update(np.ascontiguousarray(part).data)
        self.path = Path(folder).expanduser() / f"fit-{digest.hexdigest()[:32]}.npz"
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path.parent).close()
        except OSError as error:
            raise MtscError(f"cannot keep checkpoints in {folder}: {error.strerror}") from None
        self._saved_at = monotonic()

    def load(self) -> dict[str, Array]:
        """Empty if there is nothing to resume."""
        try:
            with self.path.open("rb") as file:
                return dict(np.load(file))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise MtscError(
                f"the checkpoint {self.path} cannot be read ({error}); delete it to start again"
            ) from None

    def is_due(self) -> bool:
        return monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES

    def save(self, state: dict[str, Any]) -> None:
        """Replace the file whole. A failure costs the checkpoint and not the fit."""
        try:
            with files.replacing(self.path) as draft, draft.open("wb") as file:
                np.savez(file, **state)
        except OSError as error:
            warnings.warn(f"no checkpoint saved in {self.path.parent}: {error}", stacklevel=2)
        self._saved_at = monotonic()

    def discard(self) -> None:
        files.remove(self.path)
