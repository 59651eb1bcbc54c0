"""Names for the array types that the packages pass around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

# One float32 array per predictor. NaN is missing; a class is its numeric code.
Columns: TypeAlias = dict[str, Floats]


def take(columns: Columns, rows: Ints | Bools) -> Columns:
    return {name: values[rows] for name, values in columns.items()}
