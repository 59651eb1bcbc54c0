"""Sums over a scenario's cells: areas gained, lost and kept, and where the range's centre goes."""

from collections import defaultdict

import numpy as np
from pyproj import Geod

from rangecast.arrays import Bools, Floats
from rangecast.workflow.projection.results import Change, Expanse, Shift

_COMPASS = (
    "north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west",
)  # fmt: skip
_EARTH = Geod(ellps="WGS84")


class Tally:
    """Named sets of cells, added up window by window."""

    def __init__(self) -> None:
        self.km2: defaultdict[str, float] = defaultdict(float)
        self._outside: defaultdict[str, float] = defaultdict(float)
        self._pull: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(3))

    def add(self, areas: Floats, outside: Bools, **sets: Bools) -> None:
        for name, cells in sets.items():
            self.km2[name] += float(areas[cells].sum())
            self._outside[name] += float(areas[cells & outside].sum())

    def locate(self, name: str, longitude: Floats, latitude: Floats, areas: Floats) -> None:
        """Centres are means of unit vectors, which know no seam."""
        lon, lat = np.radians(longitude), np.radians(latitude)
        vectors = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        self._pull[name] += np.nansum(vectors * areas, axis=1)

    def area(self, *names: str) -> Expanse:
        km2 = sum(self.km2[name] for name in names)
        outside = sum(self._outside[name] for name in names)
        return Expanse(km2=km2, extrapolated=outside / km2 if km2 else 0)

    def change(self) -> Change:
        km2 = self.km2
        before = km2["loss"] + km2["stable"]
        ranges = {"none": self.area("stable")} | {
            key: self.area(key, "stable") for key in ("limited", "unlimited") if key in km2
        }
        return Change(
            present_km2=before,
            gain=self.area("gain"),
            loss=self.area("loss"),
            stable=self.area("stable"),
            percent=100 * (km2["gain"] - km2["loss"]) / before if before else None,
            km2_by_dispersal={key: one.km2 for key, one in ranges.items()},
            extrapolated_by_dispersal={key: one.extrapolated for key, one in ranges.items()},
            shift=self._shift(),
            present_only_km2=km2["present_only"],
            present_only_range_km2=km2["present_only_range"],
            scenario_only_km2=km2["scenario_only"],
        )

    def _shift(self) -> Shift | None:
        start, end = _centre(self._pull["before"]), _centre(self._pull["after"])
        if start is None or end is None:
            return None
        azimuth, _, metres = _EARTH.inv(*start, *end)
        direction = _COMPASS[round(azimuth / 45) % 8]
        return Shift(
            km=metres / 1000, bearing=azimuth % 360, direction=direction, start=start, end=end
        )


def _centre(pull: Floats) -> tuple[float, float] | None:
    if not pull.any():
        return None
    x, y, z = pull
    return float(np.degrees(np.arctan2(y, x))), float(np.degrees(np.arctan2(z, np.hypot(x, y))))
