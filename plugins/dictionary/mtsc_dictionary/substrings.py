"""Find chosen substrings in words of two-bit letters.

A substring is a row of its letters, their number, and its position. The position is ignored
unless the words are `positional`.
"""

import numpy as np

from mtsc_dictionary.trie import ALPHABET, LENGTH, LETTERS, POSITION
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.jit import jit


def presence(words: Array, length: int, positional: bool, substrings: Array) -> Array:
    """For words of (cases, windows), whether each substring is in any word of each case."""
    # Where position matters, each position has its own four symbols.
    stride = ALPHABET * positional
    moves = np.zeros(
        (1 + int(substrings[:, LENGTH].sum()), stride * (length - 1) + ALPHABET), np.uint32
    )
    ends, (fallbacks, order) = (
        np.empty(len(substrings), np.int64),
        np.zeros((2, len(moves)), np.int64),
    )
    n_states = _automaton(substrings, stride, moves, ends, fallbacks, order)
    reached = np.zeros((n_states, len(words)), np.uint8)
    _walk(words, length, stride, moves, fallbacks, order, reached)
    return reached[ends]


@jit(allocates=False)
def _automaton(
    substrings: Array, stride: int, moves: Array, ends: Ints, fallbacks: Ints, order: Ints
) -> int:
    """Aho and Corasick's: a state is the longest end of the text that begins some substring."""
    n_states = 1
    for row in range(len(substrings)):
        state, letters = np.int64(0), np.int64(substrings[row, LETTERS])
        for i in range(np.int64(substrings[row, LENGTH])):
            symbol = (letters >> 2 * i & 3) + stride * (substrings[row, POSITION] + i)
            if not moves[state, symbol]:
                moves[state, symbol] = n_states
                n_states += 1
            state = np.int64(moves[state, symbol])
        ends[row] = state
    tail = 1
    for head in range(n_states):
        state = order[head]
        for symbol in range(moves.shape[1]):
            shorter = moves[fallbacks[state], symbol] if state else 0
            if moves[state, symbol]:
                order[tail], fallbacks[moves[state, symbol]] = moves[state, symbol], shorter
                tail += 1
            else:
                moves[state, symbol] = shorter
    return n_states


@jit(allocates=False)
def _walk(
    words: Array, length: int, stride: int, moves: Array, fallbacks: Ints, order: Ints, out: Array
) -> None:
    for case in range(len(words)):
        for window in range(words.shape[1]):
            word, state = np.int64(words[case, window]), np.uint32(0)
            if window == 0 or words[case, window] != words[case, window - 1]:
                for i in range(length):
                    state = moves[state, np.uint64((word >> 2 * i & 3) + stride * i)]
                    out[state, case] = 1
    # Whoever reached a state also has every shorter end of its text.
    for rank in range(len(out) - 1, 0, -1):
        longer, shorter = out[order[rank]], out[fallbacks[order[rank]]]
        for case in range(len(words)):
            shorter[case] |= longer[case]


@jit
def spread(
    words: Array, length: int, positional: bool, substrings: Array, weights: Floats, out: Floats
) -> None:
    """Share each substring's weight among the points that it covers in one case's words.

    A positional letter is a Fourier value, and covers its whole window. Any other covers a segment.
    """
    window = len(out) - len(words) + 1
    edges = np.zeros(len(out) + 1, np.int64)
    for row in range(len(substrings)):
        size, covered = np.int64(substrings[row, LENGTH]), np.int64(0)
        first = np.int64(substrings[row, POSITION])
        for at in range(first, first + 1 if positional else length - size + 1):
            begin = 0 if positional else at * window // length
            end = window if positional else -(-(at + size) * window // length)
            for t in range(len(words)):
                if np.int64(words[t]) >> 2 * at & ((1 << 2 * size) - 1) == substrings[row, LETTERS]:
                    edges[t + begin] += 1
                    edges[t + end] -= 1
                    covered += end - begin
        depth = 0
        for t in range(len(out)):
            depth += edges[t]
            out[t] += weights[row] * depth / max(covered, 1)
        edges[:] = 0
