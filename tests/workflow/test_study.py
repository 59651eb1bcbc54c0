"""What is decided, and refused, before any fitting."""

import numpy as np
import pytest
from pyproj import Transformer

from devtools.small_files import write_csv, write_raster
from rangecast.errors import InputError
from tests.workflow.conftest import study_of

RAMP = np.arange(2500, dtype="float32").reshape(50, 50) / 7
LON, LAT = 10.05 + np.arange(40) / 10, 49.95 - np.arange(40) / 10


@pytest.fixture
def study(tmp_path):
    layer = write_raster(tmp_path / "ramp.tif", RAMP)

    def prepare(columns, layers=(layer,), **records):
        return study_of(write_csv(tmp_path / "r.csv", **columns), layers, records=records)

    return prepare


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"lon": LAT, "lat": LON}, {}, "“lon” and “lat” seem to be swapped"),
        ({"lon": -LON, "lat": LAT}, {}, "longitudes seem to have the wrong sign"),
        ({"lon": LON + 90, "lat": LAT}, {}, "40 of 40 records miss the layers.*would not explain"),
        ({"x": LON * 1e5, "y": LAT * 1e5}, {}, "not degrees.*--crs"),
        ({"x": LON, "y": LAT}, {"crs": "EPSG:32632"}, "fall on the layers in the layers' own CRS"),
        ({"x": LON, "y": LAT}, {"crs": "mercator-ish"}, "not a known CRS"),
        ({"x": LON, "y": LAT}, {"crs": "+init=/etc/hosts:1"}, "may not refer to files"),
        ({"lon": LON[:3], "lat": LAT[:3]}, {}, "3 usable presences.*at least 5"),
        ({"lon": LON[0], "lat": LAT[0] + np.arange(9) / 1e3}, {}, "1 usable presence.*same cell"),
        ({"lon": LON, "lat": LAT, "presence": 0}, {}, "only one class: every usable row is a zero"),
        ({"lon": LON, "lat": LAT, "presence": 1}, {"zeros": "absence"}, "only one class"),
        ({"lon": LON, "lat": LAT, "species": ["a", "b"] * 20}, {}, "holds 2 species"),
        ({"site": LON, "presence": [0, 1] * 20}, {}, "no coordinate columns"),
    ],
)
def test_bad_input_names_cause_and_remedy(study, columns, options, message):
    with pytest.raises(InputError, match=message):
        study(columns, **options)


def test_records_in_another_crs_get_the_same_values(study):
    x, y = Transformer.from_crs(4326, 3035, always_xy=True).transform(LON, LAT)
    for prepared in (study({"lon": LON, "lat": LAT}), study({"x": x, "y": y}, crs="EPSG:3035")):
        np.testing.assert_array_equal(prepared.columns["ramp"], RAMP.diagonal()[:40])


def test_metres_that_fall_on_the_layers_take_their_crs(study, tmp_path):
    layer = write_raster(tmp_path / "utm.tif", RAMP, 5e5, 5.6e6, 1000, "EPSG:32632")
    steps = 500 + 1000 * np.arange(40)
    prepared = study({"x": 5e5 + steps, "y": 5.6e6 - steps}, [layer])
    assert prepared.spec.records.crs == "EPSG:32632"
    assert "the layers' CRS, EPSG:32632, was taken" in prepared.notes[0]


def test_a_gap_in_one_layer_costs_records_and_is_named(study, tmp_path):
    gappy = write_raster(tmp_path / "soil ph.tif", np.where(RAMP < 500 / 7, np.nan, RAMP))
    prepared = study({"lon": LON, "lat": LAT}, [tmp_path / "ramp.tif", gappy])
    assert prepared.records.left_out == {"no data in “soil ph”": 10}
    assert prepared.records_lost == {"ramp": 0, "soil ph": 10}


@pytest.mark.parametrize(
    ("zeros", "said", "meaning", "rows"),
    [(20, None, "background", 60), (20, "absence", "absence", 80), (2, None, "ignore", 38)],
)
def test_zeros_are_absences_only_when_someone_says_so(study, zeros, said, meaning, rows):
    twice = {
        "lon": np.tile(LON, 2),
        "lat": np.tile(LAT, 2),
        "pa": np.tile(np.arange(40) >= zeros, 2),
    }
    prepared = study(twice, zeros=said)
    assert (prepared.spec.records.zeros, len(prepared.records)) == (meaning, rows)


def test_a_table_keeps_identifiers_out_of_the_predictors(study):
    columns = {
        "Site": range(40),
        "plot_id": range(40),
        "...1": range(1, 41),
        "presence": [0, 1] * 20,
        "depth": LON,
        "Method": ["net", "Net", "trap", ""] * 10,
        "observer remarks": [f"note {i}" for i in range(40)],
    }
    described = {one.name: one.labels for one in study(columns, []).predictors}
    assert described == {"Method": ["net", "trap"], "depth": None}
    with pytest.raises(InputError, match="“deep” in column “depth”, row 41"):
        study(columns | {"depth": [*LON[:-1], "deep"]}, [])


def test_repeat_visits_without_coordinates_are_one_site(study):
    visits = {"presence": np.tile([0, 1], 80), "depth": np.tile(LON, 4)}
    named = visits | {"depth": np.arange(160) / 7, "site": np.tile(np.arange(40), 4)}
    for columns in (visits, named):
        sites = study(columns, []).sites.reshape(4, 40)
        assert (sites == sites[0]).all()
        assert len(set(sites[0])) == 40
