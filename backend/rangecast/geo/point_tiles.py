"""Millions of points as Mapbox vector tiles, with one for each spot that a screen can show."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rangecast.arrays import Floats, Ints

# Bits of a position along each axis: 2 cm at the equator.
_BITS = 31
_EXTENT_BITS = 12
# A tile of 512 pixels has 2**7 spots along its side.
_SPOT_BITS = 7
MAX_ZOOM = _BITS - _EXTENT_BITS


def _interleaved(x: Ints, y: Ints) -> NDArray[np.uint64]:
    def spread(values: Ints) -> NDArray[np.uint64]:
        bits = values.astype(np.uint64)
        for shift in (16, 8, 4, 2, 1):
            mask = sum(((1 << shift) - 1) << start for start in range(0, 64, 2 * shift))
            bits = (bits | (bits << np.uint64(shift))) & np.uint64(mask)
        return bits

    return spread(x) | (spread(y) << np.uint64(1))


@dataclass(frozen=True)
class PointIndex:
    """In Z-order, in which every tile and every spot is one run of points."""

    codes: NDArray[np.uint64]
    x: Ints
    y: Ints
    ids: Ints

    @classmethod
    def of(cls, longitude: Floats, latitude: Floats, ids: Ints) -> "PointIndex":
        down = 0.5 - np.arcsinh(np.tan(np.radians(latitude))) / (2 * np.pi)
        x, y = (
            (share * 2**_BITS).clip(0, 2**_BITS - 1).astype(np.int32)
            for share in ((longitude + 180) / 360, down)
        )
        order = np.argsort(codes := _interleaved(x, y))
        return cls(codes[order], x[order], y[order], ids[order])

    def in_tile(self, z: int, x: int, y: int) -> tuple[Ints, Ints, Ints]:
        """Positions within the tile, and ids."""
        below = _BITS - z
        start = _interleaved(np.array([x << below]), np.array([y << below]))[0]
        spots = start + (
            np.arange(4**_SPOT_BITS + 1, dtype=np.uint64) << np.uint64(2 * (below - _SPOT_BITS))
        )
        runs = np.searchsorted(self.codes, spots)
        # The middle of a run lies anywhere in its spot, so dense data do not look like a lattice.
        shown = ((runs[:-1] + runs[1:]) // 2)[runs[1:] > runs[:-1]]
        across, down = (
            (axis[shown] >> below - _EXTENT_BITS) % 2**_EXTENT_BITS for axis in (self.x, self.y)
        )
        return across, down, self.ids[shown]


def _varints(values: Ints, width: int) -> NDArray[np.uint8]:
    """All of one width, which Protocol Buffers allow, so that features are rows of one array."""
    groups = (values.astype(np.int64)[:, None] >> 7 * np.arange(width)) & 127
    groups[:, :-1] |= 128
    return groups.astype(np.uint8)


def _field(tag: int, content: bytes) -> bytes:
    return bytes([tag << 3 | 2]) + _varints(np.array([len(content)]), 4).tobytes() + content


def vector_tile(layers: Mapping[str, PointIndex], z: int, x: int, y: int) -> bytes:
    """Encoded here, as libraries that take a feature at a time need a second for a full tile."""
    tile = b""
    for name, index in layers.items():
        across, down, ids = index.in_tile(z, x, y)
        # A feature of 15 bytes: its id; the type point; one move, in zigzag coding.
        parts = (
            [18, 15, 8],
            _varints(ids, 5),
            [24, 1, 34, 5, 9],
            _varints(2 * across, 2),
            _varints(2 * down, 2),
        )
        features = np.hstack([np.broadcast_to(p, (len(ids), np.shape(p)[-1])) for p in parts])
        # Version 2, and an extent of 4096.
        layer = (
            b"\x78\x02\x28\x80\x20" + _field(1, name.encode()) + features.astype(np.uint8).tobytes()
        )
        tile += _field(3, layer) if len(ids) else b""
    return tile
