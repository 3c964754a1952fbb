"""Split a run between commands that do not talk to each other, such as the tasks of a job array."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mtsc_host.classifiers import ClassifierSpec
from mtsc_host.errors import MtscError
from mtsc_host.run.plan import with_components
from mtsc_host.run.recording import recorded_name


class Shard(NamedTuple):
    """Numbered from 1."""

    number: int
    total: int

    @classmethod
    def parse(cls, given: str | tuple[int, int]) -> "Shard":
        text = given if isinstance(given, str) else "/".join(map(str, given))
        parts = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
            raise MtscError(f"a shard is I/N with I from 1 to N, such as 3/8, and not {text!r}")
        return cls(int(parts[1]), int(parts[2]))

    def share(
        self, specs: Sequence[ClassifierSpec], resamples: Sequence[int], problem_number: int
    ) -> Iterator[tuple[ClassifierSpec, int]]:
        """This shard's (classifier, resample) pairs on one problem, whatever is already done."""
        families = _families(specs)
        # Turning the order keeps one shard from getting the same classifier on every problem.
        turned = problem_number % len(families)
        families = families[turned:] + families[:turned]
        dealt = problem_number * len(families) * len(resamples)
        for position, resample in enumerate(resamples):
            for place, family in enumerate(families):
                if (dealt + place * len(resamples) + position) % self.total == self.number - 1:
                    yield from ((spec, resample) for spec in family)


def _families(specs: Sequence[ClassifierSpec]) -> list[list[ClassifierSpec]]:
    """An ensemble stays with its components, so that no shard needs another's files."""
    families: dict[frozenset[str], list[ClassifierSpec]] = {}
    for spec in specs:
        names = frozenset(map(recorded_name, with_components(spec)))
        related = [other for other in families if other & names]
        members = [member for other in related for member in families.pop(other)]
        families[names.union(*related)] = [*members, spec]
    return list(families.values())
