import time
from itertools import combinations, count
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyogrio.raw
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod, Transformer

from devtools.small_files import write_csv, write_raster
from rangecast.errors import InputError
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.progress import SILENT
from rangecast.workflow.fieldwork.access import Access, access_of
from rangecast.workflow.fieldwork.candidates import map_stack, reachable
from rangecast.workflow.fieldwork.proposing import propose
from rangecast.workflow.fieldwork.settings import SurveySites
from tests.support.fieldwork import cells_of, write_shape
from tests.support.rasters import sample_raster
from tests.support.species import LAYERS, SIDE, SURVEYED, TRUTH, write_survey
from tests.support.specs import QUICK
from tests.workflow.conftest import finished

EARTH = Geod(ellps="WGS84")
NAME, LAYER = "=1+1", "<b>x&y"
FOLDERS = count()


def km(lon, lat, other_lon, other_lat):
    ends = (np.array(one) for one in np.broadcast_arrays(lon, lat, other_lon, other_lat))
    return EARTH.inv(*ends)[2] / 1000


def proposed(run, shapes=None, layers=(), **asked):
    asked, folder = SurveySites(**asked), run.result.folder / f"sites-{next(FOLDERS)}"
    folder.mkdir()
    table, grid = shapes and read_table(shapes), run.stack.grid
    access = access_of(table, asked.access_km, asked.access_rule, open_layers(layers), grid)
    product = propose(asked, run.result, access, lambda: run.stack, folder)
    return pd.read_csv(folder / "survey_sites.csv"), product, folder


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sites")
    return finished(folder, *write_survey(folder, 300), **QUICK, **SURVEYED)


@pytest.fixture(scope="module", params=["EPSG:4326", "EPSG:3832"])
def pacific(request, tmp_path_factory):
    """Sightings across 180°, with awkward names. The second grid is Mercator's, far from true."""
    folder, crs = tmp_path_factory.mktemp("pacific"), request.param
    west, north, cell = (175, 60, 0.1) if crs == "EPSG:4326" else (2.8e6, 8.0e6, 11_000)
    layer = write_raster(folder / f"{LAYER}.tif", LAYERS["bio6"], west, north, cell, crs)
    chance = np.exp(LAYERS["bio6"].ravel().astype(float))
    rows, columns = np.divmod(
        np.random.default_rng(0).choice(SIDE**2, 40, p=chance / chance.sum()), SIDE
    )
    x, y = west + (columns + 0.5) * cell, north - (rows + 0.5) * cell
    lon, lat = Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)
    records = write_csv(folder / "r.csv", species=NAME, lon=(lon + 180) % 360 - 180, lat=lat)
    return finished(folder, records, [layer], **QUICK, area={"training": {"kind": "layers"}})


def test_proposed_sites_find_the_species_more_often_than_random_ones(survey):
    sites = proposed(survey, count=30)[0]
    chances, random = TRUTH.ravel(), np.random.default_rng(0)
    by_luck = random.choice(chances, (2000, 30)).mean(axis=1)
    assert chances[cells_of(sites)].mean() > max(by_luck.max(), 1.5 * chances.mean())


@settings(max_examples=6)
@given(st.sampled_from(["find", "improve"]), st.floats(5, 60), st.floats(15, 60), st.floats(54, 57))
def test_spacing_and_access_hold_across_180(pacific, goal, spacing, reach, latitude):
    road = shapely.LineString([(177, latitude), (-177, latitude + 0.5)])
    path = write_shape(pacific.result.folder / "road.geojson", road)
    asked = {"spacing_km": spacing, "away_km": spacing / 3, "access_km": reach}
    sites = proposed(pacific, path, goal=goal, count=60, **asked)[0]
    places, records = sites[["longitude", "latitude"]].to_numpy(), pacific.study.records
    along = np.linspace(177, 183, 2000), np.linspace(latitude, latitude + 0.5, 2000)
    assert places[:, 0].min() < 0 < places[:, 0].max() < 180
    assert min(km(*a, *b) for a, b in combinations(places, 2)) >= spacing
    assert max(km(*one, *along).min() for one in places) <= reach * 1.001
    assert min(km(*one, records.x, records.y).min() for one in places) >= spacing / 3


def test_a_polygon_across_180_that_holds_too_few_sites(pacific):
    box = shapely.Polygon([(179.5, 55), (-179.5, 55), (-179.5, 55.5), (179.5, 55.5)])
    path = write_shape(pacific.result.folder / "park.geojson", box)
    sites, product, _ = proposed(pacific, path, spacing_km=25, away_km=0)
    assert (sites["longitude"].abs() >= 179.5).all()
    assert sites["latitude"].between(55, 55.5).all()
    assert 3 <= len(sites) < 20
    assert f"Only {len(sites)} of the 20" in product.headline


def test_a_finer_layer_masks_the_very_points(survey, tmp_path):
    open_land = (np.random.default_rng(0).random((500, 500)) < 0.5).astype("float32") * 1.5
    mask = write_raster(tmp_path / "open.tif", open_land, cell=0.02)
    sites = proposed(survey, layers=[mask], access_rule="open", count=40)[0]
    assert len(sites) == 40
    assert sample_raster(mask, sites["longitude"], sites["latitude"]).all()


def test_extrapolations_are_marked_or_avoided(survey):
    outside = survey.map("applicability").ravel() == 0
    sites = proposed(survey, count=200)[0]
    assert (sites["extrapolation"] == "yes").tolist() == outside[cells_of(sites)].tolist()
    assert outside[cells_of(sites)].any()
    assert not outside[cells_of(proposed(survey, count=200, avoid_extrapolation=True)[0])].any()


def test_gdal_reads_the_exports_and_names_stay_text(pacific):
    sites, product, folder = proposed(pacific, goal="improve")
    assert sites["found"].isna().all()
    assert set(sites["species"]) == {f"'{NAME}"}
    assert [row["Site"] for row in product.tables[0].rows] == sites["site"].tolist()
    for suffix, layer in (("gpx", "waypoints"), ("kml", 0), ("geojson", 0)):
        _, _, points, fields = pyogrio.raw.read(
            folder / f"survey_sites.{suffix}", layer=layer, columns=["name", "Name"]
        )
        assert fields[0].tolist() == sites["site"].tolist()
        places = shapely.get_coordinates(shapely.from_wkb(points))
        assert np.allclose(places, sites[["longitude", "latitude"]], rtol=0, atol=1e-6)
    gpx, kml = (ElementTree.parse(folder / f"survey_sites.{one}") for one in ("gpx", "kml"))
    assert gpx.find(".//{*}name").text == kml.find(".//{*}name").text == f"Survey sites for {NAME}"
    assert any(LAYER in one.text for one in gpx.findall(".//{*}desc"))
    as_html = " ".join(one.text for one in kml.findall(".//{*}description"))
    assert "&lt;b&gt;x&amp;y" in as_html
    assert "<" not in as_html


@pytest.mark.parametrize(
    ("shape", "asked", "message"),
    [
        (shapely.LineString([(11, 45), (15, 46)]), {}, "Say how far"),
        (shapely.box(100, 0, 101, 1), {}, "No cell of the map"),
        (shapely.LineString([(0, 0), (170, 0)]), {"access_km": 0.001}, "too many lines"),
        (shapely.box(11, 41, 19, 49), {"away_km": 900}, "already surveyed"),
    ],
)
def test_impossible_limits_are_refused(survey, tmp_path, shape, asked, message):
    path = write_shape(tmp_path / "a.geojson", shape)
    with pytest.raises(InputError, match=message):
        proposed(survey, path, **asked)


@pytest.mark.slow
def test_seven_million_cells_take_seconds_and_keep_the_best(tmp_path):
    values = np.random.default_rng(0).random((2650, 2650), np.float32)
    write_raster(tmp_path / "suitability.tif", values, cell=0.004)
    write_raster(tmp_path / "applicability.tif", np.ones(values.shape, "uint8"), cell=0.004)
    how = {"seed": 1, "by_prediction": True, "applicable_only": False, "threads": 1}
    started = time.process_time()
    found = reachable(map_stack(tmp_path), Access(), 0.5, most=250_000, progress=SILENT, **how)
    assert time.process_time() - started < 15
    assert len(found.candidates.cells) <= 250_000
    assert found.candidates.prediction.max() == values.max()
