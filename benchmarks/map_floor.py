"""The least that any map costs: reading a folder of layers and writing one, with rasterio alone."""

import sys
from contextlib import ExitStack
from pathlib import Path

import rasterio

if __name__ == "__main__":
    with rasterio.Env(GDAL_CACHEMAX=128 * 2**20), ExitStack() as files:
        layers = [files.enter_context(rasterio.open(one)) for one in Path(sys.argv[1]).iterdir()]
        blocks = {"blockxsize": 512, "blockysize": 512, "zlevel": 1}
        out = files.enter_context(
            rasterio.open(sys.argv[2], "w", **{**layers[0].profile, **blocks})
        )
        for _, window in out.block_windows():
            values = [layer.read(1, window=window) for layer in layers]
            out.write(values[0], 1, window=window)
