"""Errors that a user can act on. The command line prints them without a traceback."""

from os import PathLike


class MtscError(ValueError):
    """A mistake in what was asked for. The message says what, and how to put it right."""


class InputError(MtscError):
    """A file that cannot be read exactly."""

    def __init__(self, path: str | PathLike[str], line: int | None, cause: str) -> None:
        # All three go to the base class so that the error survives pickling between processes.
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        where = self.path if self.line is None else f"{self.path}, line {self.line}"
        return f"{where}: {self.cause}"
