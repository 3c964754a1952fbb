"""Turn separated text into float64, to the same bits as `float`, many numbers at a time.

A decimal is an integer times a power of ten. Where both are exact as floats, one multiplication
or division rounds it correctly (Clinger, 1990). Whatever does not fit that goes to `float`.
"""

import math
from collections.abc import Iterator

import numpy as np

from mtsc_host.arrays import Array, Floats, Ints

#: Characters per step: enough to hide numpy's call overhead, few enough to stay in the cache.
BLOCK = 1 << 18

GAPS = ("?", "nan", "na", "n/a", "null")

_MAX_POWER = 22  # The last power of ten that float64 holds exactly.
_POWERS = np.array([float(10**power) for power in range(_MAX_POWER + 1)])
_HAS_EXTENDED_FLOATS = np.finfo(np.longdouble).nmant == 63

# The digits of a number are held right-aligned in up to three 64-bit words, the last eight first.
_WIDTH = 24
#: Lets the first number of a block look back as far as any other.
_LEAD = b",".rjust(_WIDTH + 4, b"0")
#: For each word, the places that it holds, counted from 1 at the number's right end.
_PLACES = np.arange(1, _WIDTH + 1, dtype=np.uint8).reshape(-1, 1, 8)
#: Column n masks the last n bytes.
_LAST = (np.uint8(255) * (np.arange(_WIDTH + 1)[:, None] >= _PLACES[..., ::-1])).view("<u8")[..., 0]
#: Column n masks what follows a point at place n, and column 0 everything.
_AFTER_POINT = np.roll(_LAST, 1, axis=1)


def parse_numbers(text: str) -> Iterator[tuple[Floats, Array]]:
    """Blocks of values, and of the byte that ends each value: a comma, a colon or a newline."""
    # Once glibc has freed a block this large, it stops handing the temporaries below back to the
    # system after every step. Faulting them in again doubles the time.
    np.empty(16 * BLOCK, np.uint8)
    start = 0
    while start < len(text):
        end = text.find(",", start + BLOCK) + 1 or len(text)
        block = text[start:end].encode(errors="surrogateescape")
        if b" " in block:
            block = block.replace(b", ", b",")
        yield _parse_block(b"".join([_LEAD, block, b"0" * (-len(block) % 4)]))
        start = end


def parse_number(word: str) -> float:
    """One value, or NaN for a gap. `float` alone would also take 1_000 and 1e999."""
    word = word.strip()
    if word.lower() in GAPS:
        return math.nan
    if not word:
        raise ValueError("a value is empty; write ? for a gap")
    try:
        value = float(word if word.isascii() and "_" not in word else "")
    except ValueError:
        raise ValueError(f"{word[:40]!r} is not a number") from None
    if math.isinf(value) and "inf" not in word.lower():
        raise ValueError(f"{word[:40]!r} is too large for a 64-bit float")
    return value


def is_number(word: str) -> bool:
    try:
        parse_number(word)
    except ValueError:
        return False
    return True


def _parse_block(text: bytes) -> tuple[Floats, Array]:
    chars = np.frombuffer(text, np.uint8)
    bounds = _positions((chars == ord(",")) | (chars == ord(":")) | (chars == ord("\n")))
    starts, ends = bounds[:-1] + 1, bounds[1:]
    first = chars.take(starts)

    # `plain` tells which numbers this fast route has right.
    digits_end, exponent, plain = _exponents(text, ends)
    mantissa, decimals, well_formed = _mantissas(text, starts + _is_sign(first), digits_end)
    exponent -= decimals
    plain &= well_formed & (np.abs(exponent) <= _MAX_POWER)

    values = _scale(mantissa.astype(np.float64), exponent)
    if (long := np.flatnonzero(plain & (mantissa > 2**53))).size:
        values[long], plain[long] = _scale_long(mantissa[long], exponent[long])
    values.view(np.uint64)[:] |= (first == ord("-")).astype(np.uint64) << 63

    if (rest := np.flatnonzero(~plain)).size:
        values[rest] = _parse_singly(text, starts[rest], ends[rest])
    return values, chars.take(ends)


def _positions(found: Array) -> Ints:
    """`np.flatnonzero`, which is slow on sparse input, so it is given groups of four bytes."""
    groups = found.view("<u4")
    hits = np.flatnonzero(groups != 0)
    if len(hits) < np.count_nonzero(found):
        return np.flatnonzero(found)
    return np.asarray(4 * hits + (groups.take(hits) * 0x00010203 >> 24))


def _is_sign(chars: Array) -> Array:
    return np.asarray((chars == ord("-")) | (chars == ord("+")))


def _exponents(text: bytes, ends: Ints) -> tuple[Ints, Ints, Array]:
    """Where each number's mantissa ends, its exponent, and whether that is well formed."""
    exponent, valid = np.zeros(len(ends), np.int64), np.ones(len(ends), np.bool_)
    last_letter = max(text.rfind(b"e"), text.rfind(b"E"))
    if last_letter < 0:
        return ends, exponent, valid
    # Programs write all exponents equally long, which saves the search. A letter paired with the
    # wrong number leaves it a part of impossible size.
    chars = np.frombuffer(text, np.uint8)
    rows: slice | Ints = slice(None)
    letters = ends - min(ends[-1] - last_letter, len("e+000"))
    if not (chars.take(letters) | 0x20 == ord("e")).all():
        letters = _positions(chars | 0x20 == ord("e"))
        rows = slice(None) if len(letters) == len(ends) else np.searchsorted(ends, letters)
    sign, last = chars.take(letters + 1), ends[rows] - 1
    count = last - letters - _is_sign(sign)
    size, sound = np.zeros(len(letters), np.int16), (count > 0) & (count <= 3)
    for place in range(min(count.max(), 3)):
        digit = (chars.take(last - place) - ord("0")) * (count > place)
        sound &= digit <= 9
        size += digit * np.int16(10**place)
    exponent[rows], valid[rows] = size - 2 * size * (sign == ord("-")), sound
    digits_end = ends.copy()
    digits_end[rows] = letters
    return digits_end, exponent, valid


def _mantissas(text: bytes, starts: Ints, ends: Ints) -> tuple[Array, Ints, Array]:
    """The digits as one integer, how many follow the point, and whether there is nothing else."""
    sizes = ends - starts
    n_words = -(-min(max(int(sizes.max()), 1), _WIDTH) // 8)
    words = _windows(text, ends, 8 * n_words).view("<u8").reshape(-1, n_words).T[::-1]
    words = np.bitwise_xor(words, int.from_bytes(b"0" * 8), order="C")
    words &= _LAST[:n_words].take(sizes, axis=1, mode="clip")

    # A word that is 1 in the point's byte shifts that byte's place to the top of the product.
    points = (words.view(np.uint8) == ord(".") ^ ord("0")).view(np.uint64)
    points *= _PLACES[:n_words].view("<u8")[..., 0]
    points >>= 56
    place = points.view(np.int64).sum(axis=0)
    pointed = place > 0

    # The digits before the point move up by one byte, over it.
    moved = words << 8
    moved[:-1] |= words[1:] >> 56
    words ^= moved
    words &= _AFTER_POINT[:n_words].take(place, axis=1, mode="clip")
    words ^= moved
    valid = (sizes > pointed) & (sizes <= _WIDTH)
    for strays in (words.view(np.uint8) > 9).view(np.uint64):
        valid &= strays == 0

    # Each multiplication joins neighbours: digits into pairs, then fours, then all eight.
    for bits, scale, keep in (8, 10, 0x00FF00FF00FF00FF), (16, 100, 0x0000FFFF0000FFFF):
        words *= scale << bits | 1
        words >>= bits
        words &= keep
    words *= 10_000 << 32 | 1
    words >>= 32
    mantissa = words[0]
    for word in range(1, n_words):
        mantissa += words[word] * 10 ** (8 * word)
    if n_words == 3:
        valid &= words[2] < 2**64 // 10**16
    return mantissa, place - pointed, valid


def _windows(text: bytes, ends: Ints, width: int) -> Array:
    """The `width` bytes before each end."""
    return np.ndarray(len(text) - width + 1, f"S{width}", text, strides=(1,))[ends - width]


def _parse_singly(text: bytes, starts: Ints, ends: Ints) -> Floats:
    """The usual gaps are still found in bulk, since padding can be most of a file."""
    gap = np.zeros(len(ends), np.bool_)
    for spelling in (b"?", b"NaN", b"nan"):
        gap |= (ends - starts == len(spelling)) & (_windows(text, ends, len(spelling)) == spelling)
    values = np.full(len(ends), np.nan)
    values[~gap] = [
        parse_number(text[start:end].decode(errors="replace"))
        for start, end in zip(starts[~gap].tolist(), ends[~gap].tolist(), strict=True)
    ]
    return values


def _scale(values: Array, exponent: Ints) -> Array:
    values /= _POWERS.take(-exponent, mode="clip")
    if exponent.max() > 0:
        values *= _POWERS.take(exponent, mode="clip")
    return values


def _scale_long(mantissa: Array, exponent: Ints) -> tuple[Floats, Array]:
    """Values whose digits need x86's 64-bit mantissa, and which of them are certain.

    They are rounded twice, which is harmless unless the first lands midway between two float64.
    """
    wide = _scale(mantissa.astype(np.longdouble), exponent)
    values = wide.astype(np.float64)
    error = (wide - values).astype(np.float64)
    midway = (error != 0) & (values + 2 * error - values == 2 * error)
    return values, ~midway & _HAS_EXTENDED_FLOATS
