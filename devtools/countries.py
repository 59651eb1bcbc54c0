"""Rebuilds the bundled countries from Natural Earth, as the front end's `world-atlas` has it."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from rangecast.geo.crs import WGS84, local_equal_area, transform_pairs
from rangecast.geo.regions import in_degrees

ATLAS = Path(__file__).parents[1] / "frontend/node_modules/world-atlas/countries-10m.json"
# About 400 m, which is the source's own precision; a power of two leaves bytes that compress.
GRID_DEGREES = 2**-8


def _outline(country: dict[str, Any], arcs: list[Any]) -> shapely.Geometry:
    polygons = country["arcs"] if country["type"] == "MultiPolygon" else [country["arcs"]]
    parts = []
    for rings in polygons:
        joined = [
            np.vstack([arcs[i] if i >= 0 else arcs[~i][::-1] for i in ring]) for ring in rings
        ]
        # Rings of three points have no area, such as the Vatican's hole in Italy.
        if not joined or len(joined[0]) <= 3:
            continue
        joined = [ring for ring in joined if len(ring) > 3]
        # Antarctica's outer ring runs along the pole, and its coast is the hole.
        if np.ptp(joined[0][:, 1]) == 0:
            joined = joined[1:]
        for ring in joined:
            ring[:, 0] = ring[:, 0].clip(-179.999, 179.999)
        parts += [shapely.Polygon(joined[0], joined[1:])] if joined else []
    return shapely.set_precision(in_degrees(shapely.MultiPolygon(parts), WGS84), GRID_DEGREES)


def _centres(outline: shapely.Geometry) -> tuple[list[list[float]], float]:
    """The centroids of the whole and of its largest part, and the largest part's km²."""
    local, _ = local_equal_area(*shapely.get_coordinates(outline).T)
    flat = shapely.transform(outline, lambda xy: transform_pairs(xy, WGS84, local))
    main = max(shapely.get_parts(flat), key=lambda part: part.area)
    centres = shapely.get_coordinates([flat.centroid, main.centroid])
    return transform_pairs(centres, local, WGS84).round(4).tolist(), main.area / 1e6


def main() -> None:
    topology = json.loads(ATLAS.read_text())
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [np.cumsum(arc, axis=0) * scale + shift for arc in topology["arcs"]]
    rows = []
    for country in topology["objects"]["countries"]["geometries"]:
        if not (outline := _outline(country, arcs)).is_empty:
            centres, km2 = _centres(outline)
            name, code = country["properties"]["name"], country.get("id", "")
            rows.append(
                {"name": name, "code": code, "centres": centres, "km2": km2, "wkb": outline.wkb}
            )
    target = str(files("rangecast.intake") / "countries.parquet")
    pq.write_table(pa.Table.from_pylist(rows), target, compression="zstd", compression_level=19)


if __name__ == "__main__":
    main()
