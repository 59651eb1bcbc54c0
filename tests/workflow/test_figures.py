"""Print maps, measured from their own files as a reader would measure them with a ruler."""

import io
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pyproj import Geod, Transformer

from devtools.small_files import write_raster
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84
from rangecast.geo.page_view import view_of
from rangecast.server.tiles.legends import maps_of
from rangecast.workflow.analyses.products import MapClass, MapFile
from rangecast.workflow.printing.figures import Panel, Points, Sheet, draw_figure, draw_figures
from rangecast.workflow.printing.rasters import sample
from rangecast.workflow.printing.settings import FigureSettings
from rangecast.workflow.results.map_colours import ramp_stops

SVG = "{http://www.w3.org/2000/svg}"
EARTH = Geod(ellps="WGS84")
RED, BLUE = (255, 0, 0), (0, 0, 255)
CLASSES = [
    MapClass(value=0, label="West", colour="#ff0000"),
    MapClass(value=1, label="East", colour="#0000ff"),
]
HALVES = (np.indices((40, 40))[1] >= 20).astype(np.float32)
GRIDS = {
    "degrees": {"west": 10, "north": 62, "cell": 0.1},
    "across 180": {"west": 178, "north": -15, "cell": 0.1},
    "0 to 360": {"west": 280, "north": 10, "cell": 0.1},
    "national grid": {"west": 3e5, "north": 6e5, "cell": 5e3, "crs": "EPSG:27700"},
    "feet": {"west": 6e6, "north": 2.2e6, "cell": 1e4, "crs": "EPSG:2227"},
    "web mercator": {"west": 1e6, "north": 1e7, "cell": 2e4, "crs": "EPSG:3857"},
    "projected across 180": {"west": 3.1e6, "north": -1.7e6, "cell": 1e4, "crs": "EPSG:3832"},
    "pole": {"west": -4e5, "north": 4e5, "cell": 2e4, "crs": "EPSG:3413"},
}


def panel(folder, values=HALVES, style=None, **grid):
    write_raster(folder / "map.tif", values, **grid)
    named = {"name": "map", "title": "Map", "file": "map.tif", "bounds": None}
    return Panel(folder, MapFile(**named | (style or {"classes": CLASSES})))


def lonlat(folder, rows, columns):
    with rasterio.open(folder / "map.tif") as file:
        move = Transformer.from_crs(file.crs, 4326, always_xy=True)
        return np.array(move.transform(*file.xy(rows, columns)))


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def texts(svg):
    return [one.text for one in ElementTree.fromstring(svg).iter(f"{SVG}text")]


@pytest.mark.parametrize("grid", GRIDS)
def test_the_scale_bar_agrees_with_a_geodesic_and_cells_lie_under_their_places(tmp_path, grid):
    drawn = panel(tmp_path, **GRIDS[grid])
    lon, lat = lonlat(tmp_path, [8, 31], [5, 34])
    sheet = Sheet(dpi=72, points=[Points("Ends", lon, lat, "#00ff00")])
    files = draw_figures([drawn], sheet, ["svg", "png"])
    svg = ElementTree.fromstring(files["svg"])

    marks = [one for one in svg.iter(f"{SVG}use") if "#00ff00" in one.get("style", "")][:2]
    ends = np.array([[float(one.get("x")), float(one.get("y"))] for one in marks])
    halves = (svg.find(f".//*[@id='scale-bar-{half}']/{SVG}path").get("d") for half in (0, 1))
    bar = np.ptp([float(x) for path in halves for x in re.findall(r"[ML] ([\d.]+)", path)])
    (km,) = (
        float(text[:-3].replace(",", "")) for text in texts(files["svg"]) if text[-3:] == " km"
    )
    measured = np.hypot(*(ends[1] - ends[0])) / bar * km
    assert measured == pytest.approx(EARTH.inv(lon[0], lat[0], lon[1], lat[1])[2] / 1000, rel=0.002)

    # At 72 dpi a pixel is one of the SVG's points.
    for (x, y), colour in zip(ends.round().astype(int), (RED, BLUE), strict=True):
        around = pixels(files["png"])[y - 8 : y + 9, x - 8 : x + 9]
        assert (around == colour).all(axis=2).mean() > 0.3
    assert any(re.fullmatch(r"[\d.]+°[NS]", text) for text in texts(files["svg"]))


@settings(max_examples=15)
@given(st.floats(-180, 180), st.floats(-75, 75), st.floats(0.01, 25))
def test_the_scale_bar_is_true_at_the_centre_of_any_view(lon, lat, span):
    corners = np.array([[x, y] for x in (-1, 0, 1) for y in (-0.5, 0, 0.5)]) * span + (lon, lat)
    view = view_of(corners, WGS84)
    km, length = view.scale_bar(0.3)
    x, y = shapely.get_coordinates(view.frame.centroid)[0]
    back = Transformer.from_crs(view.crs, 4326, always_xy=True).transform
    metres = EARTH.inv(*back(x - length / 2, y), *back(x + length / 2, y))[2]
    assert metres / 1000 == pytest.approx(km, rel=1e-4)
    assert f"{km:.0e}"[0] in "125"
    assert 0.1 < length / view.size[0] <= 0.301


@pytest.mark.parametrize("west", [-180, 0])
def test_a_map_of_the_world_has_each_hemisphere_on_its_own_side(tmp_path, west):
    longitude = (west + 2 * np.indices((90, 180))[1] + 181) % 360 - 180
    drawn = panel(tmp_path, (longitude > 0).astype(np.float32), west=west, north=90, cell=2)
    picture = pixels(draw_figure([drawn], Sheet(dpi=72)))[:230]
    red, blue = (np.nonzero((picture == colour).all(axis=2))[1] for colour in (RED, BLUE))
    assert red.max() < blue.min()
    assert len(red) == pytest.approx(len(blue), rel=0.15)
    assert len(red) > 20_000


def test_a_map_without_a_crs_has_its_own_units_and_no_scale(tmp_path):
    drawn = panel(tmp_path, west=1000, north=5000, cell=100, crs=None)
    written = texts(draw_figure([drawn], Sheet(dpi=72), "svg"))
    assert "2000" in written
    assert not any("°" in text or text.endswith(" km") for text in written)


def test_only_extrapolated_cells_are_hatched(tmp_path):
    write_raster(tmp_path / "inside.tif", HALVES.astype(np.uint8), west=-40, north=30)
    style = {"classes": CLASSES, "applicability": "inside.tif"}
    drawn = panel(tmp_path, style=style, west=-40, north=30)
    plain, hatched = (
        pixels(draw_figure([drawn], Sheet(dpi=72, hatching=on)))[:400] for on in (False, True)
    )
    left = [(hatched == one).all(2).sum() / (plain == one).all(2).sum() for one in (RED, BLUE)]
    assert left == pytest.approx([2 / 3, 1], abs=0.02)


@pytest.mark.parametrize(
    "palette",
    ["viridis", "cividis", "magma", "magma_r", "ylgn", "ylorbr", "rdbu", "rdbu_r", "brbg"],
)
def test_ramps_have_the_apps_colours(palette):
    shown = MapFile(name="a", title="A", file="a.tif", bounds=(0, 0, 1, 1), palette=palette)
    in_app = [list(bytes.fromhex(one.colour[1:])) for one in maps_of([shown], "")[0].legend.entries]
    np.testing.assert_allclose(ramp_stops(palette), in_app, atol=1)


def test_names_stay_text(tmp_path):
    names = ["=1+1", "<b>x</b>", "$x^$", r"\frac{ & %"]
    classes = [one.model_copy(update={"label": names[3]}) for one in CLASSES]
    drawn = panel(tmp_path, style={"classes": classes, "title": names[2]})
    points = Points(names[0], np.array([11.0]), np.array([48.0]))
    sheet = Sheet(title=names[1], caption="\0 中", dpi=72, points=[points])
    files = draw_figures([drawn], sheet, ["svg", "pdf", "png"])
    assert set(names) <= set(texts(files["svg"]))
    assert (files["pdf"][:4], files["png"][1:4]) == (b"%PDF", b"PNG")


def test_threads_draw_equal_figures_of_the_width_asked_for(tmp_path):
    panels = [panel(tmp_path)] * 3
    with ThreadPoolExecutor(3) as pool:
        drawn = set(pool.map(lambda _: draw_figure(panels, Sheet(width_mm=127, dpi=80)), range(3)))
    assert len(drawn) == 1
    assert pixels(drawn.pop()).shape[1] == 400


def test_a_large_map_is_read_at_the_figures_resolution(tmp_path):
    values = np.kron(HALVES.astype(np.uint8), np.ones((50, 100), np.uint8))
    read = sample(write_raster(tmp_path / "large.tif", values, cell=0.001), 200)
    assert read.values.shape == (100, 200)
    assert read.grid.bounds == pytest.approx((10, 48, 14, 50))
    assert read.values.mean() == 0.5


def test_a_huge_figure_is_refused():
    with pytest.raises(InputError, match="million pixels"):
        FigureSettings(width_mm=420, dpi=600).sheet()
