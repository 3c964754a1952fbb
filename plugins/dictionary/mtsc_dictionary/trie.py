"""Every substring of the training words, as a trie that grows only where a search looks.

Words have up to sixteen letters of two bits. A node lists the cases that have its substring.
"""

from typing import NamedTuple

import numpy as np

from mtsc_dictionary import bags
from mtsc_host.arrays import Array, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import registers

ALPHABET = 4
#: The columns of `nodes`. The first three name a substring; POSITION is 0 where it can be anywhere.
LETTERS, LENGTH, POSITION, BEGIN, END, FIRST_CHILD, LAST_CHILD = range(7)
#: Where a node's cases begin and how many they are. RANK orders by length, position and spelling.
FIRST_CASE, SUPPORT, RANK = range(7, 10)
#: A list of cases is padded to a multiple of this, with the number after the last case's.
CASES_AT_ONCE = 4
CASES_PER_MASK = 32
#: Up to here every node also has its cases as bits, which are then the quicker to sum over.
FEW_CASES = 384
_FIRST_ROOM = 4096
# A suffix holds its letters, then a 1 that marks their end, and its case from this bit up.
_CASE_BIT = 33
#: A suffix goes on with one of the letters, or has ended.
_KINDS = ALPHABET + 1
_POSITION_BIT, _LENGTH_BIT = 32, 36


class Trie(NamedTuple):
    nodes: Ints
    #: (nodes, masks) of uint32, with no columns past `FEW_CASES`.
    masks: Array
    #: Every node's cases, in order.
    cases: Array
    #: A node's suffixes lie from BEGIN to END, by case, in the row of its length's parity.
    suffixes: Ints
    #: How much of `nodes` and of `cases` is used.
    used: Ints
    n_roots: int
    n_cases: int

    @classmethod
    def of(cls, words: Array, length: int, positional: bool) -> "Trie":
        """From (cases, windows). If `positional`, each position has letters of its own."""
        ids, distinct = bags.number(words.ravel())
        once = bags.count(ids, np.arange(0, words.size + 1, words.shape[1]), len(distinct))
        cases = np.arange(len(words)).repeat(np.diff(once.starts)) << _CASE_BIT
        marked = distinct[once.items].astype(np.int64) | 1 << 2 * length
        suffixes = np.empty((2, length * len(cases)), np.int64)
        by_position = suffixes[0].reshape(length, -1)
        by_word = by_position.T if positional else suffixes[0].reshape(-1, length)
        np.right_shift(marked[:, None], 2 * np.arange(length), out=by_word)
        by_word |= cases[:, None]

        n_roots, room = length if positional else 1, _FIRST_ROOM
        nodes = np.zeros((room, RANK + 1), np.int64)
        edges = np.arange(n_roots + 1) * (suffixes.shape[1] // n_roots)
        nodes[:n_roots, POSITION : END + 1] = np.array([range(n_roots), edges[:-1], edges[1:]]).T
        nodes[:n_roots, RANK] = np.arange(n_roots) << _POSITION_BIT
        n_cases = len(words)
        masks = np.zeros((room, n_masks(n_cases) * (n_cases <= FEW_CASES)), np.uint32)
        listed = np.empty(room * (n_cases // 4 + 4), np.uint16 if n_cases < 2**16 else np.uint32)
        return cls(nodes, masks, listed, suffixes, np.array([n_roots, 0]), n_roots, n_cases)

    def with_more_room(self) -> "Trie":
        def grown(old: Array, used: int) -> Array:
            if 2 * used < len(old):
                return old
            new = np.zeros((4 * len(old), *old.shape[1:]), old.dtype)
            new[:used] = old[:used]
            return new

        nodes, masks, cases = map(grown, self[:3], self.used[[0, 0, 1]])
        return self._replace(nodes=nodes, masks=masks, cases=cases)

    def members(self, nodes: Ints) -> Array:
        """Each node's cases as bits, in (nodes, masks) of uint32."""
        masks = np.empty((len(nodes), n_masks(self.n_cases)), np.uint32)
        _pack_nodes(self, nodes, masks)
        return masks


def n_masks(n_cases: int) -> int:
    return -(-n_cases // CASES_PER_MASK)


@jit(allocates=False)
def _pack_nodes(trie: Trie, nodes: Ints, masks: Array) -> None:
    for row in range(len(nodes)):
        first = trie.nodes[nodes[row], FIRST_CASE]
        _pack(trie.cases[first : first + trie.nodes[nodes[row], SUPPORT]], masks[row])


@jit(inline=True, allocates=False)
def _pack(cases: Array, masks: Array) -> None:
    masks[:] = bits = previous = 0
    for i in range(len(cases)):
        mask = cases[i] // CASES_PER_MASK
        bits = (bits if mask == previous else 0) | 1 << cases[i] % CASES_PER_MASK
        masks[np.uint64(mask)], previous = bits, mask


@jit(allocates=False)
def expand(trie: Trie, parent: int) -> bool:
    """Share a node's suffixes among its children by their next letter, as a radix sort would.

    Returns False, and changes nothing, if the trie may lack room.
    """
    nodes, length = trie.nodes, trie.nodes[parent, LENGTH]
    child, listed = trie.used[0], trie.used[1]
    most_listed = listed + ALPHABET * (trie.n_cases + CASES_AT_ONCE)
    if child + ALPHABET > len(nodes) or most_listed > len(trie.cases):
        return False
    begin = nodes[parent, BEGIN]
    source = trie.suffixes[length % 2, begin : nodes[parent, END]]
    target = trie.suffixes[1 - length % 2]
    places = registers(np.int64, _KINDS)
    places[0] = begin
    for letter in range(ALPHABET):
        count = 0
        for i in range(len(source)):
            count += _next_letter(source[i], length) == letter
        places[letter + 1] = places[letter] + count
    for i in range(len(source)):
        kind = np.uint64(_next_letter(source[i], length))
        target[np.uint64(places[kind])] = source[i]
        places[kind] += 1

    nodes[parent, FIRST_CHILD] = child
    for letter in range(ALPHABET):
        if places[letter] > begin:
            nodes[child, LETTERS] = nodes[parent, LETTERS] | letter << 2 * length
            nodes[child, LENGTH], nodes[child, POSITION] = length + 1, nodes[parent, POSITION]
            spelling = letter << (_POSITION_BIT - 2 - 2 * length)
            nodes[child, RANK] = nodes[parent, RANK] + (1 << _LENGTH_BIT) + spelling
            nodes[child, BEGIN], nodes[child, END] = begin, places[letter]
            support = _list_cases(target[begin : places[letter]], trie.cases[listed:], trie.n_cases)
            nodes[child, FIRST_CASE], nodes[child, SUPPORT] = listed, support
            if trie.masks.shape[1]:
                _pack(trie.cases[listed : listed + support], trie.masks[child])
            child, begin = child + 1, places[letter]
            listed += support + -support % CASES_AT_ONCE
    nodes[parent, LAST_CHILD], trie.used[0], trie.used[1] = child, child, listed
    return True


@jit(inline=True, allocates=False)
def _list_cases(suffixes: Ints, out: Array, n_cases: int) -> int:
    count, previous = 0, -1
    for i in range(len(suffixes)):
        out[np.uint64(count)] = case = suffixes[i] >> _CASE_BIT
        count += case != previous
        previous = case
    for i in range(CASES_AT_ONCE):
        out[count + i] = n_cases
    return count


@jit(inline=True, allocates=False)
def _next_letter(suffix: int, length: int) -> int:
    """ALPHABET if there is none."""
    rest = (suffix & ((1 << _CASE_BIT) - 1)) >> 2 * length
    return rest & (ALPHABET - 1) if rest >= ALPHABET else ALPHABET
