"""Prediction lines of any length, read as one JSON array.

orjson rounds as `float` does, and is several times as fast on tsml-eval's long numbers.
"""

import struct

import numpy as np
import orjson

from mtsc_results.grid import Columns


def parse_flat(text: bytes, n_classes: int) -> Columns | None:
    """Lines as Java or tsml-eval write them, or `None`. The caller must check the values.

    Line ends are not looked at, so a line with a number too few shows only by the impossible values
    that it shifts into the rows below.
    """
    timed = text.endswith((b",,", b",,\n", b",,\r\n"))  # Java adds a time and an empty note.
    # JSON's true and false would pass for numbers.
    if not (timed or text.endswith(b"\n")) or b"t" in text or b"f" in text:
        return None
    array = bytearray(b"[") + (text.rstrip() if timed else text.replace(b"\n", b","))
    characters = np.frombuffer(array, np.uint8)
    commas = characters == ord(",")
    characters[1:][commas[1:] & commas[:-1]] = ord(" ")
    characters[-2 if timed else -1] = ord("]")
    width = 2 + n_classes + timed
    try:
        values = orjson.loads(array)
        table = np.frombuffer(struct.pack(f"{len(values)}d", *values)).reshape(-1, width)
    except (ValueError, struct.error, RecursionError):
        return None
    return (table[:, 0], table[:, 1], table[:, 2 : 2 + n_classes].copy()) if values else None
