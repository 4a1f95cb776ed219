"""Names for NumPy arrays by their element type. Unless its name ends in 2D, an array has one dimension."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Mask = NDArray[np.bool_]
type Ints = NDArray[np.int32]
type Longs = NDArray[np.int64]
type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Mask2D = NDArray[np.bool_]
type Floats2D = NDArray[np.float32]
type Doubles2D = NDArray[np.float64]

type Array = NDArray[Any]  # of any type and shape
type Selection = slice | Array  # picks rows by a slice, by their positions or by a mask
