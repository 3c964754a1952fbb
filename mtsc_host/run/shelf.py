"""The problems that have jobs to run, of which few stay in memory."""

from os import PathLike

from mtsc_host.data.problem import Problem, load_problem
from mtsc_host.errors import MtscError

#: Small problems are held up to this total, which saves reading them twice.
_SPARE_BYTES = 128 * 2**20


class Shelf:
    """Holds the largest problem, which runs first, and reads others again when their turn comes."""

    def __init__(self, data_dir: str | PathLike[str] | None) -> None:
        #: In bytes.
        self.sizes: dict[str, int] = {}
        self._data_dir = data_dir
        self._sources: dict[str, tuple[str | PathLike[str] | Problem, str]] = {}
        self._held: dict[str, Problem] = {}
        self._current: Problem | None = None

    def put(self, problem: Problem, source: str | PathLike[str] | Problem) -> None:
        n_values = sum(int(d.lengths.sum()) * d.n_channels for d in (problem.train, problem.test))
        self.sizes[problem.name] = 8 * n_values
        self._sources[problem.name] = source, problem.fingerprint
        self._held[problem.name] = problem
        _, *others = sorted(self._held, key=lambda name: -self.sizes[name])
        while sum(self.sizes[name] for name in others) > _SPARE_BYTES:
            del self._held[others.pop(0)]

    def take(self, name: str) -> Problem:
        """Lets go of the problem that was taken before."""
        if self._current is None or self._current.name != name:
            self._current = None
            self._current = self._held.pop(name, None) or self._read(name)
        return self._current

    def _read(self, name: str) -> Problem:
        source, fingerprint = self._sources[name]
        problem = source if isinstance(source, Problem) else load_problem(source, self._data_dir)
        if (problem.name, problem.fingerprint) != (name, fingerprint):
            raise MtscError(f"the data of {name} has changed since the run began")
        return problem
