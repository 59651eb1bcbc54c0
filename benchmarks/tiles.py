"""Uncached tiles beside a stock titiler: the same stored layer and tiles, over HTTP, one by one."""

import io
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import httpx
import morecantile
import numpy as np
import rasterio
from fastapi import FastAPI
from PIL import Image
from pyproj import Transformer
from rio_tiler.colormap import cmap
from rio_tiler.constants import WEB_MERCATOR_TMS
from rio_tiler.types import GDALColorMapType
from titiler.core.factory import TilerFactory

from benchmarks.common import DATA, heading, row
from benchmarks.targets import Gap, compare
from devtools.client import Client
from devtools.deployment import Deployment
from devtools.services import free_port, wait_until

TILES, WARMING = 50, 4
# Each layer with a box of land, the zoom at which a cell is about a pixel, and a closer one.
LAYERS = {
    "degrees": ("worldclim/wc2.1_10m_bio_1.tif", (-120, -35, 140, 62), (4, 7)),
    "Lambert": ("australia/layers/bio_12.tif", (115, -38, 153, -12), (6, 8)),
}
# Of 255, in any channel: there is more than one way to round a value to a colour.
SAME_COLOUR = 3


def stock_titiler() -> FastAPI:
    app = FastAPI()
    app.include_router(TilerFactory().router)
    return app


def _fetch(client: httpx.Client, paths: list[str], **query: str) -> list[tuple[float, bytes]]:
    found = []
    for path in paths:
        started = time.perf_counter()
        content = client.get(path, params=query or None).raise_for_status().content
        found.append((time.perf_counter() - started, content))
    return found


def _pixels(png: bytes) -> np.ndarray:
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGBA")).astype(np.int16)
    return np.asarray(pixels * (pixels[..., 3:] > 0))


def _levels(file: Path, tile: morecantile.Tile, low: float, high: float) -> np.ndarray:
    """The level, of 256, of the cell under each pixel's centre, found by PROJ."""
    left, bottom, right, top = WEB_MERCATOR_TMS.xy_bounds(tile)
    centres = (np.arange(256) + 0.5) / 256
    x, y = np.meshgrid(left + centres * (right - left), top + centres * (bottom - top))
    with rasterio.open(file) as layer:
        place = Transformer.from_crs(3857, layer.crs, always_xy=True).transform(x, y)
        columns, rows = np.floor(~layer.transform * place).astype(int)
        bordered = np.pad(layer.read(1, masked=True).filled(np.nan), 1, constant_values=np.nan)
        values = bordered[rows.clip(-1, layer.height) + 1, columns.clip(-1, layer.width) + 1]
    return np.asarray(np.nan_to_num((255 * (values - low) / (high - low)).round(), nan=256), int)


def _palette(colours: list[Any]) -> np.ndarray:
    """256 levels that blend these evenly spaced colours, and then a transparent one."""
    stops = np.linspace(0, 255, len(colours))
    bands = [np.interp(np.arange(256), stops, band) for band in np.transpose(colours)]
    return np.vstack([np.transpose(bands), np.zeros(4)])


def _start_peer(site: Deployment) -> httpx.Client:
    port = free_port()
    app = "--factory", "benchmarks.tiles:stock_titiler", "--app-dir", str(Path(__file__).parents[1])
    site.launch(sys.executable, "-m", "uvicorn", *app, "--port", str(port), "--no-access-log")
    peer = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60)

    def answers() -> bool:
        with suppress(httpx.TransportError):
            return bool(peer.get("/"))
        return False

    wait_until(answers, "titiler to start")
    return peer


def _beside(client: Client, peer: httpx.Client, project: str, label: str, file: Path) -> None:
    source, box, zooms = LAYERS[label]
    client.upload(f"{project}/layers", DATA / source).raise_for_status()
    layers = client.ok("GET", f"{project}/layers")["items"]
    layer = max(layers, key=lambda one: one["created_at"])
    file.write_bytes(client.get(f"/layers/{layer['id']}/file").raise_for_status().content)
    stops = layer["map"]["legend"]["entries"]
    low, high = stops[0]["value"], stops[-1]["value"]
    style = {"url": str(file), "rescale": f"{low},{high}", "colormap_name": "cividis"}
    # Rangecast blends its legend's few stops, which rounds off a corner of cividis.
    palettes = (
        _palette(list(cast(GDALColorMapType, cmap.get("cividis")).values())),
        _palette([[*bytes.fromhex(one["colour"][1:]), 255] for one in stops]),
    )
    for zoom in zooms:
        tiles = list(WEB_MERCATOR_TMS.tiles(*box, [zoom]))
        tiles = [tiles[i] for i in np.random.default_rng(0).permutation(len(tiles))[:TILES]]
        names = [f"{tile.z}/{tile.x}/{tile.y}.png" for tile in tiles]
        own = [f"/layers/{layer['id']}/tiles/{name}" for name in names]
        stock = _fetch(peer, [f"/tiles/WebMercatorQuad/{name}" for name in names], **style)
        found, errors = [], []
        for tile, theirs, ours, again in zip(
            tiles, stock, _fetch(client, own), _fetch(client, own), strict=True
        ):
            pictures = _pixels(theirs[1]), _pixels(ours[1])
            # Tiles of open sea would flatter both.
            if pictures[0][..., 3].mean() > 64:
                levels = _levels(file, tile, low, high)
                wrong = [
                    np.abs(picture - palette[levels]).max(axis=2) > SAME_COLOUR
                    for picture, palette in zip(pictures, palettes, strict=True)
                ]
                errors.append([one.mean() for one in (*wrong, np.abs(np.subtract(*pictures)))])
                found.append((theirs[0], ours[0], again[0], len(theirs[1]), len(ours[1])))
        timed = found[WARMING:]
        slow, quick, cached, their_bytes, our_bytes = np.median(timed, axis=0)
        their_share, our_share, apart = np.mean(errors, axis=0)
        gaps = (
            Gap("share of wrong pixels", our_share, 0.01),
            Gap("mean colour difference", apart, 3),
        )
        row(
            label.capitalize(),
            zoom,
            len(timed),
            f"{1000 * slow:.1f} ms, {their_bytes / 1000:.0f} kB",
            f"{1000 * quick:.1f} ms, {our_bytes / 1000:.0f} kB",
            compare("tiles", f"{label}, zoom {zoom}", slow, quick, *gaps),
            f"{1000 * cached:.1f} ms",
            f"{their_share:.1%}; {our_share:.1%}",
        )


def main() -> None:
    heading(
        "Grid",
        "Zoom",
        "Tiles",
        "titiler",
        "Rangecast",
        "Ratio",
        "Cached",
        "Wrong pixels: its; ours",
    )
    with TemporaryDirectory() as scratch:
        site = Deployment(Path(scratch)).start()
        try:
            with Client(site.url, site.token()) as client:
                peer = _start_peer(site)
                project = f"/projects/{client.ok('POST', '/projects', json={'name': 'a'})['id']}"
                for label in LAYERS:
                    _beside(client, peer, project, label, Path(scratch, f"{label}.tif"))
        finally:
            site.stop()
