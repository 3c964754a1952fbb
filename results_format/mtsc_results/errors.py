"""Why a results file cannot be read."""

from os import PathLike


class ResultsError(ValueError):
    """A file that is damaged, cut off, or no results file at all."""

    def __init__(self, path: str | PathLike[str], line: int | None, cause: str) -> None:
        # All three go to the base class so that the error survives pickling between processes.
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        where = self.path if self.line is None else f"{self.path}, line {self.line}"
        return f"{where}: {self.cause}"


class NewerFormatError(ResultsError):
    """A file from a later release. It may well be whole, so it must not be treated as damaged."""
