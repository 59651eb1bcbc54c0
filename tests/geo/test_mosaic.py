import numpy as np
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from rasterio.windows import Window

from rangecast.geo.crs import WGS84
from rangecast.geo.grid import Grid
from rangecast.geo.mosaic import mosaic_of

# In cells of 10°: left, top, width and height. A map may run beyond 180°.
PARTS = st.tuples(st.integers(0, 35), st.integers(0, 9), st.integers(1, 36), st.integers(1, 9))


@given(st.lists(PARTS, min_size=1, max_size=5))
def test_each_cell_of_each_map_appears_once_and_in_its_own_place(parts):
    world = Grid(WGS84, Affine(10, 0, -180, 0, -10, 90), 36, 18)
    grids = [world.part(Window(*part)) for part in parts]
    mosaic = mosaic_of(grids)
    whole = Window(0, 0, mosaic.grid.width, mosaic.grid.height)
    x, y = mosaic.grid.centres(mosaic.grid.cells_in(whole))
    assert mosaic.grid.width <= 36
    for index, grid in enumerate(grids):
        seen = []
        for own in mosaic.overlaps(index, whole):
            rows, columns = np.indices(x.shape)
            rows, columns = rows + own.row_off, columns + own.col_off
            on = (rows >= 0) & (rows < grid.height) & (columns >= 0) & (columns < grid.width)
            cells = rows[on] * grid.width + columns[on]
            assert (grid.cell_at(x[on], y[on]) == cells).all()
            seen += cells.tolist()
        assert sorted(seen) == list(range(grid.width * grid.height))


def test_maps_on_either_side_of_180_degrees_make_a_narrow_mosaic():
    east, west = (Grid(WGS84, Affine(1, 0, left, 0, -1, 0), 5, 5) for left in (172, -179))
    assert mosaic_of([west, east]).grid.width == 14


def test_cells_that_do_not_coincide_are_refused():
    grids = [Grid(WGS84, Affine(1, 0, left, 0, -1, 0), 5, 5) for left in (0, 0.5)]
    with pytest.raises(ValueError, match="1"):
        mosaic_of(grids)
