"""For each zone, the species that have suitable ground in it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from rangecast.arrays import Floats, Ints
from rangecast.errors import InputError, counted
from rangecast.geo.coverage import Coverage
from rangecast.geo.crs import wrap_longitude
from rangecast.geo.regions import enclosing
from rangecast.intake.export import GEOJSON, write_named_shapes
from rangecast.intake.zones import Zones
from rangecast.progress import Progress
from rangecast.sdm.listing import Listing
from rangecast.workflow.analyses.products import Attachment, Features
from rangecast.workflow.batches.community import Community, per_cent
from rangecast.workflow.batches.exporting import shown
from rangecast.workflow.results import outputs

# A sheet of Excel holds little more.
MOST_PAIRS = 1_000_000
_MOST_SHOWN = 5000
# Of a zone. Less is the rounding of a border that runs along a cell's edge.
_SLIVER = 1e-6
_OUTLINES, _TABLE = "zones.geojson", "zones"


@dataclass(frozen=True)
class WatchList:
    sheets: dict[str, pd.DataFrame]
    tables: list[Listing]
    outlines: Attachment
    features: Features
    notes: list[str]


def require_placeable(community: Community, zones: Zones) -> None:
    """That the polygons can be laid on the maps, and reach them."""
    if (bounds := community.grid.lonlat_bounds) is None:
        raise InputError("The maps have no CRS, so no polygon can be placed. Give the layers one.")
    west, south, east, north = bounds
    boxes = [shapely.box(west + turn, south, east + turn, north) for turn in (-360, 0, 360)]
    if not shapely.STRtree(zones.shapes).query(boxes, "intersects").size:
        raise InputError(f"No polygon of “{zones.label}” reaches the maps. Check its CRS.")


def require_listable(community: Community, zones: Zones) -> None:
    require_placeable(community, zones)
    if len(zones) * len(community.members) > MOST_PAIRS:
        raise InputError(
            f"{len(zones):,} zones and {len(community.members):,} species make more than "
            f"{MOST_PAIRS:,} pairs. Name the zones by a column that groups them (--zone-column)."
        )


def _km2_in_zones(
    community: Community, zones: Zones, threads: int, progress: Progress
) -> tuple[Floats, Floats]:
    """By zone: the km² that any species has mapped, and each one's mapped, suitable and beyond."""
    coverage, species = Coverage(zones.shapes, community.grid), len(community.members)

    def measure(window: Window) -> tuple[list[int], Floats, Floats]:
        areas = community.areas(window)
        if (covered := next(parts := coverage.areas(window, areas), None)) is None:
            return [], np.zeros(0), np.zeros((0, species, 3))
        # Each further part would have every species' maps read again.
        if next(parts, None):
            raise InputError(f"Too many zones of “{zones.label}” overlap. Split the file.")
        found, anywhere = np.zeros((len(covered.shapes), species, 3)), np.zeros(areas.shape, bool)
        for one in community.ranges(window):
            anywhere |= one.mapped
            for column, cells in enumerate((one.mapped, one.suitable, one.extrapolated)):
                found[:, one.index, column] = covered.of(cells)
        return covered.shapes, covered.of(anywhere), found

    mapped, by_species = np.zeros(len(zones)), np.zeros((len(zones), species, 3))
    for indices, area, found in community.scan(measure, threads, progress):
        mapped[indices] += area
        by_species[indices] += found
    return mapped, by_species


def _presences_in(zones: Zones, folder: Path) -> Ints:
    columns = ["longitude", "latitude", "presence"]
    sites = pd.read_csv(folder / outputs.SITES.name, usecols=columns, dtype=float)
    sites = sites[sites.presence == 1]
    points = shapely.points(wrap_longitude(sites.longitude.to_numpy()), sites.latitude.to_numpy())
    inside = shapely.STRtree(points).query(zones.shapes, "intersects")[0]
    return np.bincount(inside, minlength=len(zones))


def _write_outlines(zones: Zones, on_map: Ints, path: Path) -> None:
    shapes = [zones.shapes[at] for at in on_map]
    west, south, east, north = enclosing(shapely.bounds(shapely.get_parts(shapes)))
    simple = shapely.simplify(shapes, max(east - west, north - south) / 5000)
    write_named_shapes([zones.names[at] for at in on_map], simple, path)


def watch_list(
    community: Community,
    zones: Zones,
    range_km2: Floats,
    folder: Path,
    threads: int,
    progress: Progress,
) -> WatchList:
    members = community.members
    zone_km2, found = _km2_in_zones(community, zones, threads, progress)
    if not zone_km2.any():
        raise InputError(
            f"No species is mapped in any zone of “{zones.label}”. Choose other zones."
        )
    mapped, suitable, beyond = np.moveaxis(found, 2, 0)
    presences = np.column_stack([_presences_in(zones, one.folder) for one in members])
    predicted = suitable > _SLIVER * zone_km2[:, None]
    suitable, beyond = suitable * predicted, beyond * predicted
    # A species that was recorded in a zone belongs on its list, whatever its model says.
    zone, species = np.nonzero(predicted | (presences > 0))
    of_range = per_cent(suitable, range_km2)
    order = np.lexsort((-np.nan_to_num(of_range[zone, species]), zone))
    pairs = zone[order], species[order]
    listed = pd.DataFrame(
        {
            "Zone": np.array(zones.names, dtype=object)[pairs[0]],
            "Species": [members[at].name for at in pairs[1]],
            "Suitable km²": suitable[pairs].round(6),
            "% of range": of_range[pairs],
            "% of zone": per_cent(suitable, zone_km2[:, None])[pairs],
            "% extrapolated": per_cent(beyond, suitable)[pairs],
            "Presences": presences[pairs],
            "% of zone mapped": per_cent(mapped, zone_km2[:, None])[pairs],
            "For estimating range": [members[at].verdict_label for at in pairs[1]],
        }
    )
    by_zone = pd.DataFrame(
        {
            "Zone": zones.names,
            "Species": predicted.sum(axis=1),
            "Not recorded": (predicted & (presences == 0)).sum(axis=1),
            "Only extrapolated": (predicted & (beyond >= suitable * (1 - _SLIVER))).sum(axis=1),
            "Model not suitable": (predicted & community.unsuitable).sum(axis=1),
            "Mapped km²": zone_km2.round(6),
        }
    )
    # Off the maps, nothing is known: that is not the same as no species.
    counts = by_zone.columns[1:-1]
    by_zone[counts] = by_zone[counts].astype("Int64").where(by_zone["Mapped km²"] > 0)
    by_zone = by_zone.sort_values("Species", ascending=False, kind="stable")
    each = len(members) if len(listed) <= _MOST_SHOWN else max(1, _MOST_SHOWN // len(set(zone)))
    cut = f" Here are the first {each:,} of each zone; the files have all." * (each < len(members))
    tables = [
        shown(
            _TABLE,
            "Species by zone",
            "How many species have suitable ground in each zone, and how many of those have no "
            "record there, rest wholly on extrapolation, or have a model that is not suitable.",
            by_zone,
        ),
        shown(
            f"{_TABLE}-watch-list",
            "Watch list",
            "In each zone, the species with the largest share of its range there comes first. "
            f"Suitable ground without presences is a reason to look.{cut}",
            listed.groupby("Zone", sort=False).head(each),
        ),
    ]
    _write_outlines(zones, np.flatnonzero(zone_km2), folder / _OUTLINES)
    off = int((zone_km2 == 0).sum())
    return WatchList(
        {"Zones": by_zone, "Watch list": listed},
        tables,
        Attachment(file=_OUTLINES, media_type=GEOJSON, description="The zones, simplified"),
        Features(file=_OUTLINES, title="Zones", table=_TABLE),
        zones.notes + [f"No species is mapped in {counted(off, 'zone')}."] * bool(off),
    )
