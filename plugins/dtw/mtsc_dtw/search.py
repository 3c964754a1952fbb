"""Find the neighbour that float64 brute force would: screen in float32, then settle close calls."""

from typing import NamedTuple

import numpy as np

from mtsc_dtw.blocks import LANES, Blocks, make_blocks
from mtsc_dtw.exact import paired_distances
from mtsc_dtw.packed import Packed
from mtsc_dtw.screen import Groups, contenders
from mtsc_host import progress
from mtsc_host.arrays import Floats, Ints
from mtsc_host.kit.threads import map_threads, spans, thread_count

# A piece of work is big enough to hide Python's share, and small enough for the cache and Ctrl-C.
_LEAST_TERMS, _MOST_TERMS, _MOST_PAIRS, _MOST_VALUES = 2e8, 1e10, 2**19, 2**19


class Index(NamedTuple):
    """Training cases, ready to be searched under DTW_D or DTW_I."""

    cases: Packed
    blocks: Blocks
    independent: bool

    @classmethod
    def of(cls, cases: Packed, independent: bool) -> "Index":
        return cls(cases, make_blocks(cases, independent), independent)

    def nearest(
        self,
        queries: Packed,
        window: float,
        n_jobs: int | None,
        groups: tuple[Ints, Ints] | None = None,
    ) -> Ints:
        """Each query's nearest training case, and the earliest of those that tie.

        `groups` numbers the queries and the training cases; a query passes over its own number.
        """
        n_queries, members = len(queries.starts), self.blocks.members
        query_groups = np.full(n_queries, -1) if groups is None else groups[0]
        lane_groups = (members if groups is None else groups[1][members]).astype(np.int32)
        found = np.empty(n_queries, np.int64)

        def search(span: slice) -> None:
            barred = Groups(query_groups[span], lane_groups)
            found[span] = self._search(queries.take(span), window, barred)
            advance(span.stop - span.start)

        with progress.task("Finding neighbours", n_queries) as advance:
            map_threads(search, self._pieces(queries, window, n_jobs), n_jobs)
        return found

    def distances(self, queries: Packed, cases: Ints, window: float, n_jobs: int | None) -> Floats:
        """The float64 distance from each query to one training case."""
        out = np.empty(len(cases))

        def measure(span: slice) -> None:
            pairs = queries.take(span), self.cases.take(cases[span])
            out[span] = paired_distances(*pairs, window, self.independent)

        map_threads(measure, self._pieces(queries, window, n_jobs), n_jobs)
        return out

    def _pieces(self, queries: Packed, window: float, n_jobs: int | None) -> list[slice]:
        n_queries, length = len(queries.starts), int(queries.lengths.max(initial=1))
        terms = len(self.blocks.values) * max(window * length, 1)
        threads = thread_count(n_jobs)
        share = max(n_queries / (8 * threads), _LEAST_TERMS / terms) if threads > 1 else n_queries
        size = (length + 2 * LANES) * queries.n_channels
        most_queries = _MOST_PAIRS / self.blocks.members.size
        fits = min(most_queries, _MOST_TERMS / terms, _MOST_VALUES / size)
        return spans(n_queries, int(np.ceil(min(max(share, 1), fits))))

    def _search(self, cases: Packed, window: float, groups: Groups) -> Ints:
        n_queries, n_cases = len(cases.starts), len(self.cases.starts)
        query, contender = contenders(cases, self.blocks, groups, window)
        if len(query) > n_queries:  # The last block repeats a case.
            query, contender = np.divmod(np.unique(query * n_cases + contender), n_cases)
        if len(query) == n_queries:
            return contender
        close = np.bincount(query)[query] > 1
        exact = np.zeros(len(query))
        pairs = cases.take(query[close]), self.cases.take(contender[close])
        exact[close] = paired_distances(*pairs, window, self.independent)
        ranked = np.lexsort((contender, exact, query))
        return contender[ranked[np.searchsorted(query, np.arange(n_queries))]]
