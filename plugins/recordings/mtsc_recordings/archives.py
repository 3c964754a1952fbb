"""Read arrays and zip files without trusting the sizes that they declare."""

import math
import tokenize
import zlib
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from numpy.lib import format as npy

from mtsc_host.arrays import Array

#: Up to this many bytes may come out of any archive, and past it this many times its own size.
FREE_BYTES = 1 << 28
MOST_EXPANSION = 100

#: What zipfile, numpy and json raise for bytes that are not what they should be.
DAMAGE = (
    BadZipFile,
    EOFError,
    KeyError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zlib.error,
)


def open_zip(path: Path) -> ZipFile:
    archive = ZipFile(path)
    declared = sum(member.file_size for member in archive.infolist())
    methods = {member.compress_type for member in archive.infolist()}
    most = max(FREE_BYTES, MOST_EXPANSION * path.stat().st_size)
    if declared <= most and methods <= {ZIP_STORED, ZIP_DEFLATED}:
        return archive
    archive.close()
    if declared > most:
        raise ValueError(f"it declares {declared:,} bytes, past the limit of {most:,} for its size")
    raise ValueError("it is compressed by an unknown method")


def read_member(archive: ZipFile, name: str) -> Array:
    with archive.open(name) as file:
        return read_array(file, archive.getinfo(name).file_size)


def read_array(file: IO[bytes], size: int) -> Array:
    """The array in a `.npy` file of `size` bytes. Nothing is ever unpickled."""
    first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError("it holds pickled Python objects; save arrays of numbers or of str")
    if math.prod(shape) * max(dtype.itemsize, 1) > size - file.tell():
        raise ValueError(f"it declares the shape {shape}, and holds only {size:,} bytes")
    file.seek(0)
    array: Array = npy.read_array(file, allow_pickle=False)
    return array
