"""Every substring of the training words, as a trie that grows only where a search looks.

Words have up to sixteen letters of two bits. A node knows which cases have its substring, as bits.
"""

from typing import NamedTuple

import numpy as np

from mtsc_dictionary import bags
from mtsc_host.arrays import Array, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import bits, load, splat, store

ALPHABET = 4
#: The columns of `nodes`. The first three name a substring; POSITION is 0 where it can be anywhere.
LETTERS, LENGTH, POSITION, BEGIN, END, FIRST_CHILD, LAST_CHILD = range(7)
CASES_PER_MASK = 32
# A suffix holds its letters, then a 1 that marks their end, and its case from this bit up.
_CASE_BIT = 33


class Trie(NamedTuple):
    nodes: Ints
    #: (nodes, masks) of uint32.
    members: Array
    #: A node's suffixes lie from BEGIN to END, in the row given by the parity of its length.
    suffixes: Ints
    #: How many roots there are, and how many nodes.
    sizes: Ints

    @classmethod
    def of(cls, words: Array, length: int, positional: bool) -> "Trie":
        """From (cases, windows). If `positional`, each position has letters of its own."""
        ids, distinct = bags.number(words.ravel())
        once = bags.count(ids, np.arange(0, words.size + 1, words.shape[1]), len(distinct))
        cases = np.arange(len(words)).repeat(np.diff(once.starts)) << _CASE_BIT
        marked = distinct[once.items].astype(np.int64) | 1 << 2 * length
        suffixes = np.empty((2, length * len(cases)), np.int64)
        for position, part in enumerate(suffixes[0].reshape(length, -1)):
            np.bitwise_or(marked >> 2 * position, cases, out=part)

        n_roots, room = length if positional else 1, 1024
        nodes = np.zeros((room, LAST_CHILD + 1), np.int64)
        edges = np.arange(n_roots + 1) * (suffixes.shape[1] // n_roots)
        nodes[:n_roots, POSITION : END + 1] = np.array([range(n_roots), edges[:-1], edges[1:]]).T
        members = np.zeros((room, -(-len(words) // CASES_PER_MASK)), np.uint32)
        return cls(nodes, members, suffixes, np.array([n_roots, n_roots]))

    def with_more_room(self) -> "Trie":
        nodes, members = (
            np.vstack([a, np.zeros((3 * len(a), a.shape[1]), a.dtype)]) for a in self[:2]
        )
        return self._replace(nodes=nodes, members=members)


@jit(allocates=False)
def expand(trie: Trie, parent: int, places: Ints, seen: Array) -> None:
    """Share a node's suffixes among its children by their next letter, as a radix sort would.

    `places` has room for a count per letter and one for suffixes that have ended, and `seen`, which
    is all 0, for a byte per case for each of those.
    """
    nodes, length = trie.nodes, trie.nodes[parent, LENGTH]
    source = trie.suffixes[length % 2, nodes[parent, BEGIN] : nodes[parent, END]]
    target = trie.suffixes[1 - length % 2]
    for letter in range(ALPHABET):
        count = 0
        for i in range(len(source)):
            count += _next_letter(source[i], length) == letter
        places[letter + 1] = count
    places[0] = nodes[parent, BEGIN]
    for letter in range(ALPHABET):
        places[letter + 1] += places[letter]
    for i in range(len(source)):
        kind = np.uint64(_next_letter(source[i], length))
        target[np.uint64(places[kind])] = source[i]
        places[kind] += 1
        seen[kind, np.uint64(source[i] >> _CASE_BIT)] = 1

    child, begin = trie.sizes[1], nodes[parent, BEGIN]
    nodes[parent, FIRST_CHILD] = child
    for letter in range(ALPHABET):
        if places[letter] > begin:
            nodes[child, LETTERS] = nodes[parent, LETTERS] | letter << 2 * length
            nodes[child, LENGTH], nodes[child, POSITION] = length + 1, nodes[parent, POSITION]
            nodes[child, BEGIN], nodes[child, END] = begin, places[letter]
            for mask in range(trie.members.shape[1]):
                at = letter * seen.shape[1] + mask * CASES_PER_MASK
                trie.members[child, mask] = bits(load(seen, at, CASES_PER_MASK) != 0)
                store(seen, at, splat(np.uint8(0), CASES_PER_MASK))
            child, begin = child + 1, places[letter]
    nodes[parent, LAST_CHILD] = trie.sizes[1] = child


@jit(inline=True, allocates=False)
def _next_letter(suffix: int, length: int) -> int:
    """ALPHABET if there is none."""
    rest = (suffix & ((1 << _CASE_BIT) - 1)) >> 2 * length
    return rest & (ALPHABET - 1) if rest >= ALPHABET else ALPHABET
