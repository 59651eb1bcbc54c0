"""Points between which distances are measured: in km along the Earth, or in plain map units."""

from dataclasses import dataclass

import numpy as np
from pyproj import CRS

from rangecast.arrays import Bools, Floats, Ints
from rangecast.geo.distances import along_surface, in_space, search_tree


@dataclass(frozen=True)
class Space:
    points: Floats
    """Three coordinates each on the Earth, otherwise two."""

    @classmethod
    def of(cls, x: Floats, y: Floats, crs: CRS | None) -> "Space":
        return cls(in_space(x, y, crs) if crs else np.column_stack([x, y]))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Space":
        return Space(self.points[rows])

    @property
    def on_earth(self) -> bool:
        return bool(self.points.shape[1] == 3)

    @property
    def diagonal(self) -> float:
        """Of the points' box."""
        return float(self.lengths(np.array([np.linalg.norm(np.ptp(self.points, axis=0))]))[0])

    def lengths(self, straight: Floats) -> Floats:
        return along_surface(straight) if self.on_earth else straight

    def nearest(self, other: "Space", rank: int = 1) -> tuple[Floats, Ints]:
        """For each point, the distance to the nearest of the other's, and which that is."""
        straight, index = search_tree(other.points).query(self.points, [rank])
        return self.lengths(straight[:, 0]), index[:, 0]

    def to_all(self, other: "Space") -> Floats:
        from scipy.spatial.distance import cdist

        return self.lengths(cdist(self.points, other.points))


def some_rows(count: int, most: int) -> Ints:
    """A fixed, scattered choice, in order."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
