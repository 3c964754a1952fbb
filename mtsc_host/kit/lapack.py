"""LAPACK in place and without the GIL, which scipy's Python wrappers hold."""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from mtsc_host.arrays import Array


def invert_cholesky_factor(matrix: Array) -> bool:
    """Overwrite a symmetric matrix with the upper triangle R whose R @ R.T is its inverse.

    `matrix` is C-contiguous float32 or float64. Returns False if it is not positive definite.
    """
    # LAPACK reads columns, so its lower triangle is this array's upper one.
    if not (_call("potrf", matrix, b"L") and _call("trtri", matrix, b"L", b"N")):
        return False
    for row in range(1, len(matrix)):
        matrix[row, :row] = 0
    return True


def _call(routine: str, matrix: Array, *flags: bytes) -> bool:
    prefix = {np.float32: "s", np.float64: "d"}[matrix.dtype.type]
    address = get_cython_function_address("scipy.linalg.cython_lapack", prefix + routine)
    size, status = ctypes.pointer(ctypes.c_int(len(matrix))), ctypes.c_int()
    arguments = (*flags, size, matrix.ctypes.data, size, ctypes.byref(status))
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arguments))(address)(*arguments)
    return status.value == 0
