"""A NetCDF variable's stored numbers as what they stand for."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rangecast.arrays import Floats

# What stands in cells without data, if the file names no such value.
_CUSTOMARY = (-9999, -32767, -32768, -(2**31) + 1, -(2**31))
_UNFILLED = 9.9e36


def unpacked(stored: NDArray[Any], said: Mapping[str, Any]) -> Floats:
    scale, offset = _numbers(said, "scale_factor") or [1], _numbers(said, "add_offset") or [0]
    return np.asarray(_unsigned(stored, said).astype(float) * scale[0] + offset[0])


def cell_values(stored: NDArray[Any], said: Mapping[str, Any]) -> Floats:
    """NaN where there is no data."""
    declared = [one for one in _numbers(said, "_FillValue", "missing_value") if not np.isnan(one)]
    plain, values = _unsigned(stored, said), unpacked(stored, said)
    markers = _comparable(declared or _CUSTOMARY, stored)
    missing = np.isin(_comparable(stored, stored), markers) | (np.abs(values) >= _UNFILLED)
    if plain is not stored:
        missing |= np.isin(plain, markers)

    both = _numbers(said, "valid_range")
    low = both[0] if len(both) == 2 else [*_numbers(said, "valid_min"), -np.inf][0]
    high = both[1] if len(both) == 2 else [*_numbers(said, "valid_max"), np.inf][0]
    kinds = [np.asarray(said.get(f"valid_{key}", 0)).dtype.kind for key in ("range", "min", "max")]
    # Limits are of the stored numbers, unless those are whole and the limits are not.
    judged = values if "f" in kinds and stored.dtype.kind != "f" else plain
    if plain is not stored and high < 0:
        high += 2 ** (8 * stored.itemsize)
    if low < high:
        (low, high), judged = _comparable([low, high], stored), _comparable(judged, stored)
        missing |= (judged < low) | (judged > high)
    with np.errstate(over="ignore"):
        return np.where(missing, np.nan, values).astype(np.float32)


def _numbers(said: Mapping[str, Any], *keys: str) -> list[float]:
    found: list[float] = []
    for key in keys:
        with suppress(ValueError):
            found += np.ravel(said.get(key, [])).astype(float).tolist()
    return found


def _comparable(numbers: Any, stored: NDArray[Any]) -> NDArray[Any]:
    """A double such as -99.9 equals no float32 until it is rounded to one."""
    with np.errstate(over="ignore"):
        return np.asarray(numbers, np.float32 if stored.dtype.kind == "f" else float)


def _unsigned(stored: NDArray[Any], said: Mapping[str, Any]) -> NDArray[Any]:
    if stored.dtype.kind == "i" and str(said.get("_Unsigned")).lower() == "true":
        return stored.astype(f"u{stored.itemsize}")
    return stored
