"""Files of zones."""

import json

import shapely


def write_zones(path, shapes, crs=None, column="name"):
    """`shapes` are pairs of a name and a geometry, or a dict of them."""
    features = [
        {"type": "Feature", "properties": {column: name}, "geometry": one and one.__geo_interface__}
        for name, one in (shapes.items() if isinstance(shapes, dict) else shapes)
    ]
    named = {"crs": {"type": "name", "properties": {"name": crs}}} if crs else {}
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features} | named))
    return path


# Of the map in `species`, cut through its cells.
HALVES = {"West": shapely.box(10, 40, 15.03, 50), "East": shapely.box(15.03, 40, 20, 50)}
