"""Patches found window by window are those of the whole map."""

import numpy as np
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from rangecast.geo.crs import WGS84
from rangecast.geo.grid import Grid
from rangecast.geo.largest_patches import Patches, labelled


def largest(cells, sizes, height, width, cell=1):
    grid = Grid(WGS84, Affine(cell, 0, -180, 0, -1, 40), *cells.shape[::-1])
    patches = Patches(grid, 3)
    for window in grid.windows(height, width):
        patches.add(window, cells[window.toslices()], sizes[None, *window.toslices()])
    return patches.largest()


@given(st.integers(0, 999), st.floats(0, 0.7), st.integers(1, 20), st.integers(1, 25))
def test_windows_make_no_difference(seed, share, height, width):
    random = np.random.default_rng(seed)
    cells, sizes = random.random((17, 23)) < share, random.random((17, 23))
    labels, count = ndimage.label(cells, np.ones((3, 3)))
    totals = ndimage.sum_labels(sizes, labels, np.arange(1, count + 1))
    found = largest(cells, sizes, height, width)
    np.testing.assert_allclose([one.amounts[0] for one in found], np.sort(totals)[::-1][:3])
    for one, label in zip(found, np.argsort(-totals) + 1, strict=False):
        drawn = np.zeros_like(cells)
        for window, own in one.pieces.items():
            drawn[window.toslices()] = np.isin(labelled(cells[window.toslices()]), own)
        np.testing.assert_array_equal(drawn, labels == label)
        assert drawn.flat[one.cell]


def test_a_patch_goes_on_across_the_seam_of_a_world_map():
    cells = np.zeros((4, 12), bool)
    cells[1, :2] = cells[2, -3:] = True
    assert [one.amounts[0] for one in largest(cells, cells * 1.0, 2, 5, cell=30)] == [5]
    assert [one.amounts[0] for one in largest(cells, cells * 1.0, 2, 5, cell=20)] == [3, 2]
