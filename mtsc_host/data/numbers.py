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

_MAX_DIGITS = 19  # Any integer this long fits in 64 bits.
_MAX_POWER = 22  # The last power of ten that float64 holds exactly.
_TENS = 10 ** np.arange(_MAX_DIGITS + 1, dtype=np.uint64)
_POWERS = np.array([float(10**power) for power in range(_MAX_POWER + 1)])
#: Keeps the values of the last 0 to 8 digits in a little-endian word of text.
_LAST_DIGITS = np.array([0x0F0F0F0F0F0F0F0F >> bits << bits for bits in range(64, -1, -8)], "u8")
_HAS_EXTENDED_FLOATS = np.finfo(np.longdouble).nmant == 63
#: Lets the first number look back over 24 bytes and three commas, as any later one can.
_LEAD = b"0" * 24 + b",,,,"


def parse_numbers(text: str) -> Iterator[tuple[Floats, Array]]:
    """Blocks of values, and of the byte that ends each value: a comma, a colon or a newline."""
    start = 0
    while start < len(text):
        end = text.find(",", start + BLOCK) + 1 or len(text)
        yield _parse_block(_LEAD + text[start:end].encode(errors="surrogateescape"))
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
    words = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    marks = np.flatnonzero(chars - ord("0") > 9)
    kinds = chars.take(marks)
    separates = (kinds == ord(",")) | (kinds == ord(":")) | (kinds == ord("\n"))
    separators = np.flatnonzero(separates)[_LEAD.count(b",") - 1 :]
    bounds = marks.take(separators)
    starts, ends = bounds[:-1] + 1, bounds[1:]

    # Step back over each number's non-digits: the exponent's, the point, the sign.
    mark, digits_end = separators[1:] - 1, ends
    exponent = np.zeros(len(ends), np.int64)
    plain = np.ones(len(ends), np.bool_)
    if b"e" in text or b"E" in text:
        signed = _is_sign(kinds.take(mark))
        lettered = kinds.take(mark - signed) | 0x20 == ord("e")
        rows = slice(None) if lettered.all() else np.flatnonzero(lettered)
        signed = signed[rows]
        letter = marks.take(mark[rows] - signed)
        sign, count = chars.take(letter + 1), ends[rows] - letter - 1 - signed
        plain[rows] = (count > 0) & (count <= 4) & (_is_sign(sign) == signed)
        size = _integers(words, ends[rows], np.minimum(count, 4)).view(np.int64)
        exponent[rows] = np.where(sign == ord("-"), -size, size)
        mark[rows] -= 1 + signed
        digits_end = ends.copy()
        digits_end[rows] = letter

    pointed = kinds.take(mark) == ord(".")
    whole_end = np.where(pointed, marks.take(mark), digits_end)
    first = chars.take(starts)
    signed = _is_sign(first)
    n_whole, n_fraction = whole_end - starts - signed, digits_end - whole_end - pointed
    plain &= mark - pointed - signed == separators[:-1]

    whole = _integers(words, whole_end, n_whole)
    n_digits = n_whole + n_fraction
    plain &= (n_digits > 0) & (n_digits - ((whole == 0) & (n_whole > 0)) <= _MAX_DIGITS)
    plain &= n_whole <= _MAX_DIGITS
    mantissa = whole * _TENS.take(n_fraction, mode="clip")
    mantissa += _integers(words, digits_end, n_fraction)
    exponent -= n_fraction
    plain &= np.abs(exponent) <= _MAX_POWER

    values = _scale(mantissa.astype(np.float64), exponent)
    if (long := np.flatnonzero(plain & (mantissa > 2**53))).size:
        values[long], plain[long] = _scale_long(mantissa[long], exponent[long])
    values.view(np.uint64)[:] |= (first == ord("-")).astype(np.uint64) << 63

    rest = np.flatnonzero(~plain)
    values[rest] = np.nan
    sizes = ends[rest] - starts[rest]
    gap = (sizes == 1) & (first[rest] == ord("?"))
    gap |= (sizes == 3) & (words[ends[rest] - 8] >> 40 | 0x202020 == int.from_bytes(b"nan"))
    rest = rest[~gap]
    values[rest] = [
        parse_number(text[start:end].decode(errors="replace"))
        for start, end in zip(starts[rest].tolist(), ends[rest].tolist(), strict=True)
    ]
    return values, kinds.take(separators[1:])


def _is_sign(chars: Array) -> Array:
    return np.asarray((chars == ord("-")) | (chars == ord("+")))


def _integers(words: Array, ends: Ints, counts: Ints) -> Array:
    """The integers spelled by the `counts` digits before `ends`, read eight digits at a time."""
    total = np.zeros(len(ends), np.uint64)
    for done in range(0, min(counts.max(initial=0), _MAX_DIGITS), 8):
        word = words[ends - (done + 8)]
        word &= _LAST_DIGITS.take(counts - done, mode="clip")
        # Each multiplication joins neighbours: digits into pairs, then fours, then all eight.
        for bits, scale, keep in (8, 10, 0x00FF00FF00FF00FF), (16, 100, 0x0000FFFF0000FFFF):
            word *= scale << bits | 1
            word >>= bits
            word &= keep
        word *= 10_000 << 32 | 1
        word >>= 32
        total += word * _TENS[done] if done else word
    return total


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
