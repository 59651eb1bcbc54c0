"""The figures of each zone and patch, under the names that the exports use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rangecast.arrays import Floats
from rangecast.geo.areas import polygon_km2
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.geo.largest_patches import Found
from rangecast.sdm.fitting.refits import limits
from rangecast.workflow.zones.counting import ANY_ZONE, GRADES, WHOLE_MAP, Census

PARTLY_OFF, WHOLLY_OFF = "partly off the map", "wholly off the map"
TOTALS = ["In any zone", "Outside the zones", "Whole map"]
_WHOLE = 0.99


@dataclass(frozen=True)
class Figures:
    zones: pd.DataFrame
    totals: pd.DataFrame
    """The same columns for `TOTALS`."""
    patches: pd.DataFrame


def figures_of(
    census: Census, sums: pd.DataFrame, again: Floats | None, patches: Sequence[Found]
) -> Figures:
    """`sums` and `again`, the refits' suitable km², have a counter's rows."""
    sums = pd.DataFrame(_with_outside(sums.to_numpy()), columns=sums.columns)
    every = pd.DataFrame(_columns(census, sums, None if again is None else _with_outside(again)))
    every.insert(0, "zone", [*census.zones.names, *TOTALS])
    zones, totals = every.iloc[: -len(TOTALS)].copy(), every.iloc[-len(TOTALS) :]
    zones["whole_zone_km2"] = polygon_km2(census.zones.shapes)
    zones["mapped_share"] = _share(zones["area_km2"], zones["whole_zone_km2"]).clip(max=1)
    zones["remark"] = np.select(
        [zones["area_km2"] == 0, zones["mapped_share"] < _WHOLE], [WHOLLY_OFF, PARTLY_OFF], ""
    )
    return Figures(zones, totals, _patches(census, patches, sums["suitable"].iloc[WHOLE_MAP]))


def _with_outside(sums: Floats) -> Floats:
    outside = sums[WHOLE_MAP] - sums[ANY_ZONE]
    # Zones that tile the map leave only rounding.
    outside[outside < 1e-9 * sums[WHOLE_MAP]] = 0
    return np.insert(sums, WHOLE_MAP, outside, axis=0)


def _share(part: Any, whole: Any) -> Floats:
    with np.errstate(all="ignore"):
        return np.where(whole > 0, np.divide(part, whole), np.nan)


def _columns(census: Census, km2: pd.DataFrame, again: Floats | None) -> dict[str, Any]:
    suitable = km2["suitable"].to_numpy()
    columns: dict[str, Any] = {"area_km2": km2["area"], "suitable_km2": suitable}
    if again is not None:
        columns["suitable_km2_lower"], columns["suitable_km2_upper"] = limits(suitable, again)
    columns["share_of_zone"] = _share(suitable, km2["area"])
    columns["share_of_range"] = share = _share(suitable, suitable[WHOLE_MAP])
    if again is not None:
        shares = np.nan_to_num(_share(again, again[WHOLE_MAP]))
        columns["share_of_range_lower"], columns["share_of_range_upper"] = limits(share, shares)
    columns["extrapolated_share"] = _share(km2["suitable beyond"], suitable)
    columns["extrapolated_share_of_zone"] = _share(km2["area beyond"], km2["area"])
    columns |= {f"{name}_km2": km2[name] for name in (*reversed(GRADES), *census.classes)}
    if census.futures.scenarios:
        columns["refugia_km2"] = km2["refugia"]
        columns["refugia_extrapolated_share"] = _share(km2["refugia beyond"], km2["refugia"])
        columns["fate_unknown_km2"] = km2["fate unknown"]
    for name in (one.folder for one in census.futures.scenarios):
        lost, stable, gained = (km2[f"{fate} {name}"] for fate in ("lost", "stable", "gained"))
        columns |= {
            f"future_km2_{name}": stable + gained,
            f"lost_km2_{name}": lost,
            f"gained_km2_{name}": gained,
            f"change_{name}": _share(gained - lost, lost + stable),
            f"future_extrapolated_share_{name}": _share(km2[f"beyond {name}"], stable + gained),
        }
    return columns


def _patches(census: Census, patches: Sequence[Found], range_km2: float) -> pd.DataFrame:
    grid = census.stack.grid
    assert grid.crs is not None
    x, y = grid.centres(np.array([one.cell for one in patches], np.int64))
    longitude, latitude = transform(x, y, grid.crs, WGS84)
    shape = (len(patches), 2 + bool(census.futures.scenarios))
    km2, beyond, *kept = np.reshape([one.amounts for one in patches], shape).T
    return pd.DataFrame(
        {
            "patch": [f"Unprotected patch {rank + 1}" for rank in range(len(patches))],
            "suitable_km2": km2,
            "share_of_range": _share(km2, range_km2),
            "extrapolated_share": _share(beyond, km2),
            **({"refugia_km2": kept[0]} if kept else {}),
            "longitude": wrap_longitude(longitude).round(5),
            "latitude": latitude.round(5),
        }
    )
