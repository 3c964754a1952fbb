"""Names for the array types in signatures."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Floats32: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Labels: TypeAlias = NDArray[np.str_]

#: (cases, channels, time), or a list of (channels, time) when lengths differ.
Cases: TypeAlias = Floats | list[Floats]
