"""Boosting rounds through XGBoost's C API.

A round on a few hundred rows takes XGBoost 40 µs, and its Python wrapper twice that, holding the
GIL while it describes the same arrays again. Here they are described once.
"""

import ctypes
import json
from typing import Any

import numpy as np
from xgboost import Booster, DMatrix
from xgboost.core import XGBoostError
from xgboost.libpath import find_lib_path

from rangecast.arrays import Floats

# The path that `xgboost` has loaded already, so handles are shared with it.
_LIBRARY = ctypes.CDLL(find_lib_path()[0])
_LIBRARY.XGBGetLastError.restype = ctypes.c_char_p
_MARGIN = json.dumps(
    {"type": 1, "training": True, "iteration_begin": 0, "iteration_end": 0, "strict_shape": False}
).encode()


class Rounds:
    """Fill `gradient` and `hessian` in place, then call `boost`."""

    def __init__(self, booster: Booster, rows: DMatrix) -> None:
        self._booster, self._rows = booster, rows
        self.gradient, self.hessian = np.zeros((2, rows.num_row()), np.float32)
        self._margin = np.zeros_like(self.gradient)
        self._described = [
            json.dumps(array.reshape(-1, 1).__array_interface__).encode()
            for array in (self.gradient, self.hessian)
        ]
        self._shape, self._dimensions = ctypes.c_void_p(), ctypes.c_uint64()
        self._result = ctypes.c_void_p()
        self._outputs = [ctypes.byref(out) for out in (self._shape, self._dimensions, self._result)]
        self._margin_address = self._margin.ctypes.data

    def margin(self) -> Floats:
        """The sum of the trees so far for each training row. The next call overwrites it."""
        self._call(_LIBRARY.XGBoosterPredictFromDMatrix, self._rows.handle, _MARGIN, *self._outputs)
        ctypes.memmove(self._margin_address, self._result, self._margin.nbytes)
        return self._margin

    def boost(self, index: int) -> None:
        self._call(_LIBRARY.XGBoosterTrainOneIter, self._rows.handle, index, *self._described)

    def _call(self, function: Any, *arguments: Any) -> None:
        if function(self._booster.handle, *arguments):
            raise XGBoostError(_LIBRARY.XGBGetLastError().decode())
