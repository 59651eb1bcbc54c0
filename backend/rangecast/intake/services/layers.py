"""Fetching published layers, and cutting them to an area."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import ceil, floor
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from urllib.parse import quote

import numpy as np
from affine import Affine

from rangecast.arrays import Floats
from rangecast.errors import InputError
from rangecast.geo.cog import cog_writer
from rangecast.geo.crs import WGS84, Bounds
from rangecast.geo.grid import Grid
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Stack
from rangecast.intake.formats import archives
from rangecast.intake.formats.layer_files import holds_layers, layers_in
from rangecast.intake.formats.store import open_table
from rangecast.intake.formats.table_files import import_table, refusing_damage
from rangecast.intake.layers import read_layers
from rangecast.intake.places import NOWHERE, countries
from rangecast.intake.services.catalogue import COLLECTIONS, COVER, OCEAN, LayerOrder
from rangecast.intake.services.client import Service, ServiceError, connect
from rangecast.intake.services.occurrences import boxes
from rangecast.intake.services.settings import ServiceSettings
from rangecast.intake.tables import Table
from rangecast.progress import SILENT, Progress

# A map of about this many cells takes seconds.
COMFORTABLE_CELLS = 2_000_000
MAX_CELLS = 1_000_000_000
_OCEAN_CELL = 0.05


def cells_in(bounds: Bounds, degrees: float) -> int:
    west, south, east, north = bounds
    return ceil((east - west) / degrees) * ceil((north - south) / degrees)


def resolved(order: LayerOrder, bounds: Bounds) -> LayerOrder:
    offer = COLLECTIONS[order.collection]
    fitting = [
        n for n, size in offer.resolutions.items() if cells_in(bounds, size) <= COMFORTABLE_CELLS
    ]
    resolution = order.resolution or (fitting[-1] if fitting else next(iter(offer.resolutions)))
    depth = order.depth or next(iter(offer.depths), None)
    return order.model_copy(
        update={"variables": order.names, "resolution": resolution, "depth": depth}
    )


def usual_order(longitude: Floats, latitude: Floats) -> LayerOrder:
    """Climate for a species that is mostly on land, otherwise the sea's layers."""
    step = len(longitude) // 5000 + 1
    on_land = (countries().at(longitude[::step], latitude[::step]) != NOWHERE).mean()
    return LayerOrder(collection="worldclim" if on_land >= 0.5 else "bio-oracle")


def fetch_layers(
    order: LayerOrder,
    bounds: Bounds,
    settings: ServiceSettings,
    folder: Path,
    progress: Progress = SILENT,
) -> list[tuple[str, Path]]:
    """Write a GeoTIFF for each variable into `folder`, and return their names and paths."""
    order, offer = resolved(order, bounds), COLLECTIONS[order.collection]
    degrees = offer.resolutions[order.resolution or ""]
    if cells_in(bounds, degrees) > MAX_CELLS:
        raise InputError(f"That area has over {MAX_CELLS:,} such cells. Choose coarser ones.")
    written = []
    with connect(offer.label, settings, progress) as service:
        for index, name in enumerate(names := order.names):
            part = progress.part(index / len(names), (index + 1) / len(names), f"Getting {name}")
            with TemporaryDirectory(dir=folder) as scratch:
                fetch = _Fetch(service, order, bounds, Path(scratch), part.part(0, 0.8))
                pieces = [replace(piece, name=name) for piece in fetch.pieces(name)]
                grid = _grid(pieces[0].grid, degrees, bounds)
                written.append((name, folder / f"{name}.tif"))
                _write(Stack(pieces, grid), written[-1][1], offer.label, part.part(0.8, 1))
    return written


def _grid(source: Grid, degrees: float, bounds: Bounds) -> Grid:
    """On the source's own lines, which need not be those of whole degrees."""
    t = source.transform
    west, north = (
        t.c - degrees * round((t.c + 180) / degrees),
        t.f + degrees * round((90 - t.f) / degrees),
    )
    world = Grid(
        WGS84,
        Affine(degrees, 0, west, 0, -degrees, north),
        round(360 / degrees),
        round(180 / degrees),
    )
    if degrees > 1.5 * t.a:
        world = replace(world, transform=Affine(degrees, 0, -180, 0, -degrees, 90))
    return world.cropped(bounds) or world


def _write(stack: Stack, path: Path, label: str, progress: Progress) -> None:
    name, found = stack.layers[0].name, False
    with cog_writer(path, stack, name) as write:
        for patch in stack.scan(lambda patch: patch, progress=progress):
            write(patch.window, patch.values[name])
            found |= bool(patch.complete().any())
        if not found:
            raise InputError(f"{label} has no data for “{name}” in that area. Choose other layers.")


def _require_raster(path: Path) -> None:
    if not holds_layers(path, "the download"):
        raise InputError("it is no raster.")


@dataclass(frozen=True)
class _Fetch:
    service: Service
    order: LayerOrder
    bounds: Bounds
    scratch: Path
    progress: Progress

    def pieces(self, name: str) -> list[Layer]:
        settings, order = self.service.settings, self.order
        if order.collection == "worldclim":
            return list(self._worldclim(name))
        if order.collection == "chelsa":
            return self._layers(self._chelsa(name))
        if order.collection == "earthenv":
            number = COVER.index(name) + 1
            return self._layers(f"{settings.earthenv_url}/consensus_full_class_{number}.tif")
        return [self._layers(self._bio_oracle(name, box))[0] for box in boxes(self.bounds)]

    def _file(self, url: str) -> Path:
        try:
            return self.service.cached(url, self.progress, _require_raster)
        except ServiceError as error:
            if error.status != 404:
                raise
            what = f"“{self.order.scenario}”" if self.order.scenario else "one of these layers"
            raise ServiceError(
                f"{self.service.name} does not offer {what}. Choose another.", 404
            ) from None

    def _layers(self, url: str) -> list[Layer]:
        path = self._file(url)
        try:
            layers = layers_in(path, "the download", self.scratch)
        except InputError:
            # Or it would fail from the cache for ever.
            path.unlink(missing_ok=True)
            raise
        return [replace(one, grid=replace(one.grid, crs=WGS84)) for one in layers]

    def _worldclim(self, name: str) -> Iterator[Layer]:
        root, order = self.service.settings.worldclim_url, self.order
        size, number = order.resolution, int(name[3:]) if name != "elevation" else 1
        variable = "elev" if name == "elevation" else "bio"
        if order.scenario:
            file = f"wc2.1_{size}_bioc_{order.model}_{order.pathway}_{order.period}.tif"
            yield self._layers(f"{root}/cmip6/{size}/{order.model}/{order.pathway}/{file}")[
                number - 1
            ]
        elif size == "30s":
            yield from (
                tile[number - 1] for tile in self._tiles(f"{root}/climate/worldclim/2_1", variable)
            )
        else:
            path = self._file(f"{root}/climate/worldclim/2_1/base/wc2.1_{size}_{variable}.zip")
            ending = "_elev.tif" if variable == "elev" else f"_bio_{number}.tif"
            with (
                refusing_damage(order.collection),
                archives.open_zip(path, order.collection) as archive,
            ):
                if not (found := archives.members(archive, ending)):
                    raise ServiceError(f"WorldClim's archive lacks “{name}”.")
                copy = archives.extract(
                    archive, found[0], Path(mkdtemp(dir=self.scratch), "layer.tif")
                )
            yield read_layers(copy)[0]

    def _tiles(self, root: str, variable: str) -> list[list[Layer]]:
        west, south, east, north = self.bounds
        rows = range(floor((90 - north) / 30), ceil((90 - south) / 30))
        columns = range(floor((west + 180) / 30), ceil((east + 180) / 30))
        tiles = []
        for row, column in product(rows, columns):
            try:
                number = 12 * row + column % 12 + 1
                tiles.append(
                    self._layers(f"{root}/tiles/tile/tile_{number}_wc2.1_30s_{variable}.tif")
                )
            except ServiceError as error:
                left, top = column % 12 * 30 - 180, 90 - 30 * row
                across, down = np.meshgrid(
                    np.linspace(left, left + 30, 121), np.linspace(top - 30, top, 121)
                )
                # A tile of open sea may not exist; one with land must not be left blank.
                if (
                    error.status != 404
                    or (countries().at(across.ravel(), down.ravel()) != NOWHERE).any()
                ):
                    raise
        if not tiles:
            raise InputError("WorldClim has no land in that area. Choose other layers.")
        return tiles

    def _chelsa(self, name: str) -> str:
        root, order = self.service.settings.chelsa_url, self.order
        period, model = order.period or "1981-2010", (order.model or "").lower()
        folder = "/".join(filter(None, (period, order.model, order.pathway)))
        if root.endswith("climatologies"):
            future = f"_{model}_{order.pathway}" if order.scenario else ""
            return f"{root}/{folder}/bio/CHELSA_{name}_{period}{future}_V.2.1.tif"
        padded, future = (
            f"bio{int(name[3:]):02}",
            f"{model}_{order.pathway}_" if order.scenario else "",
        )
        return f"{root}/{padded}/{folder}/CHELSA_{future}{padded}_{period}_V.2.1.tif"

    def _bio_oracle(self, name: str, box: Bounds) -> str:
        order, variable = self.order, name.partition("_")[0]
        era = f"{order.pathway}_2020_2100" if order.scenario else f"baseline_{OCEAN[variable][1]}"
        when, half = f"({order.period or 2010}-01-01T00:00:00Z)", _OCEAN_CELL / 2
        west, south, east, north = (
            round(side + inward, 3)
            for side, inward in zip(box, (half, half, -half, -half), strict=True)
        )
        query = f"{name}[{when}:1:{when}][({south}):1:({north})][({west}):1:({east})]"
        root = self.service.settings.bio_oracle_url
        return f"{root}/griddap/{variable}_{era}_{order.depth}.nc?{quote(query, safe='():')}"


def provinces(settings: ServiceSettings) -> Table:
    label = "Natural Earth's provinces"

    def convert(download: Path) -> None:
        import_table(download, label, None, table := download.with_suffix(".parquet"))
        table.replace(download)

    with connect("Natural Earth", settings, patient=False) as service:
        url = f"{settings.natural_earth_url}/ne_10m_admin_1_states_provinces.geojson"
        return open_table(service.cached(url, SILENT, convert), label)
