import numpy as np
import pytest

from devtools.small_files import write_raster
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.layers import align
from rangecast.sdm.samples.background import draw_background


def hemisphere(path, **layout):
    values = np.random.default_rng(0).random((180, 720), dtype="float32")
    return align(open_layers([write_raster(path, values, -180, 90, 0.5, **layout)]))[0]


@pytest.mark.parametrize("count", [10_000, 100_000, 200_000])
def test_background_stands_for_true_area_however_much_is_drawn(tmp_path, count):
    stack = hemisphere(tmp_path / "north.tif")
    drawn = draw_background(stack, count, np.array([5]), seed=1)
    assert len(set(drawn.cells) - {5}) == min(count, 180 * 720 - 1)
    # A third of the cells lie beyond 60°, but only 1 − sin 60° of the area.
    polar = stack.grid.centres(drawn.cells)[1] > 60
    assert np.average(polar, weights=drawn.weight) == pytest.approx(0.134, abs=0.01)


def test_background_does_not_depend_on_how_the_file_is_stored(tmp_path):
    striped, tiled = hemisphere(tmp_path / "a.tif"), hemisphere(tmp_path / "b.tif", tiled=True)
    first, second, other = (
        draw_background(stack, 500, np.array([]), seed, threads=threads).cells
        for stack, seed, threads in ((striped, 1, 1), (tiled, 1, 2), (tiled, 2, 1))
    )
    np.testing.assert_array_equal(first, second)
    assert len(set(first) & set(other)) < 20
