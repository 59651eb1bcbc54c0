"""A map without the cells where its model extrapolates."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rangecast.errors import InputError
from rangecast.geo.cog import BYTE_NO_DATA, CellType, cog_writer
from rangecast.geo.files import open_raster
from rangecast.geo.stack import Stack
from rangecast.intake.layers import read_layers


def write_masked(source: Path, applicability: Path, target: Path) -> None:
    if not applicability.is_file():
        raise InputError(f"No {applicability.name} lies beside “{source.name}” to mask it with.")
    layer, mask = read_layers(source)[0], read_layers(applicability)[0]
    with open_raster(source, source.name) as file:
        dtype: CellType = "uint8" if file.dtypes[0] == "uint8" else "float32"
    stack = Stack([replace(layer, name="map"), replace(mask, name="mask")], layer.grid)
    with cog_writer(target, stack, f"{layer.name}, where applicable", dtype=dtype) as write:
        for patch in stack.scan(lambda patch: patch):
            kept = patch.complete() & (patch.values["mask"] >= 0.5)
            nothing = BYTE_NO_DATA if dtype == "uint8" else np.nan
            write(patch.window, np.where(kept, patch.values["map"], nothing).astype(dtype))
