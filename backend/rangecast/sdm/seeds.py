"""Independent random streams from one seed."""

import zlib

import numpy as np

from rangecast.arrays import Floats, Ints


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A seed for one purpose, so that drawing more here changes nothing elsewhere."""
    words = [zlib.crc32(part.encode()) if isinstance(part, str) else part for part in purpose]
    return int(np.random.SeedSequence([seed, *words]).generate_state(1)[0] >> 1)


def uniform_by_key(keys: Ints, seed: int) -> Floats:
    """A number in (0, 1] for each key, whatever order the keys come in (the SplitMix64 mixer)."""
    mixed = (keys.astype(np.uint64) + np.uint64(seed << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    uniform: Floats = ((mixed >> np.uint64(11)) + 1.0) / 2.0**53
    return uniform
