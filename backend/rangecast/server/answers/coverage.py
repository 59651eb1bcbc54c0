"""What does not reach the area to map: published layers cut to another area, and zones."""

from collections.abc import Sequence
from itertools import count
from typing import Any
from uuid import UUID

import shapely
import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.errors import InputError, listing
from rangecast.geo.crs import WGS84, parse_crs
from rangecast.geo.regions import in_degrees
from rangecast.intake.services.catalogue import LayerOrder
from rangecast.server.datasets.tables import Dataset
from rangecast.server.layers.service import ORDER, layers_of
from rangecast.server.layers.tables import StoredLayer
from rangecast.workflow.preparing.areas import Extent


def order_again(extent: Extent | None, layers: Sequence[StoredLayer]) -> LayerOrder | None:
    """What to fetch anew, or only a part of the area would be mapped."""
    if extent is None or not any(ORDER in one.info for one in layers):
        return None
    missing = set(filter(extent.exceeds, {one.footprint for one in layers if one.footprint}))
    short = [one for one in layers if one.footprint in missing]
    if not (orders := [LayerOrder(**one.info[ORDER]) for one in short if ORDER in one.info]):
        return None
    first = orders[0]
    alike = [
        one for one in orders if (one.collection, one.depth) == (first.collection, first.depth)
    ]
    offered = {name for one in alike for name in one.names}
    if others := [one.name for one in short if ORDER not in one.info or one.name not in offered]:
        raise InputError(
            f"Some layers do not cover {extent.name}, and cannot be fetched again "
            f"with the rest: {listing(others)}. Untick them under Data, or choose another area."
        )
    return first.model_copy(update={"variables": [one.name for one in short]})


def zones_elsewhere(db: Session, project_id: UUID, outline: shapely.Geometry) -> list[UUID]:
    """Judged by their boxes, so that no file is read."""

    def misses(info: dict[str, Any]) -> bool:
        if not (info["polygons"] and info["bounds"]):
            return False
        try:
            crs = parse_crs(info["crs"]) if info["crs"] else WGS84
            return bool(in_degrees(shapely.box(*info["bounds"]), crs).disjoint(outline))
        except (InputError, ValueError):
            # Counting in them says what is wrong.
            return False

    files = db.scalars(sa.select(Dataset).filter_by(project_id=project_id))
    return [one.id for one in files if one.info["kind"] == "zones" and misses(one.info)]


def set_aside(db: Session, project_id: UUID, names: Sequence[str]) -> None:
    """Frees the names of published layers. They stay as a scenario, since runs rest on them."""
    taken = set(db.scalars(sa.select(StoredLayer.scenario).filter_by(project_id=project_id)))
    scenario = next(name for n in count(1) if (name := f"Earlier area {n}") not in taken)
    for layer in db.scalars(layers_of(project_id).filter_by(scenario=None)).all():
        if ORDER in layer.info and layer.name in names:
            layer.scenario = scenario
    db.flush()
