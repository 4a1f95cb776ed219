"""Names for NumPy arrays by their element type. Unless its name ends in 2D, an array has one dimension."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Mask: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Mask2D: TypeAlias = NDArray[np.bool_]
Floats2D: TypeAlias = NDArray[np.float32]
Doubles2D: TypeAlias = NDArray[np.float64]

Array: TypeAlias = NDArray[Any]  # of any type and shape
Selection: TypeAlias = slice | Array  # picks rows by a slice, by their positions or by a mask
