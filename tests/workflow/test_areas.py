"""Where a study trains and maps, and the background that it draws there."""

import numpy as np
import pandas as pd
import pytest
import rasterio

from devtools.small_files import write_csv, write_raster
from rangecast.errors import InputError
from rangecast.workflow.maps.coarse_maps import may_coarsen
from rangecast.workflow.preparing.areas import Area
from rangecast.workflow.preparing.preview import Rehearsal
from rangecast.workflow.preparing.sites import gather_sites
from tests.support.rasters import sample_raster
from tests.support.specs import QUICK
from tests.workflow.conftest import study_of
from tests.workflow.germany import EAST, GEOD, LAT, LON, nearest_km, reasons

GERMANY = {"kind": "place", "place": "Germany"}


def background(study):
    sites = gather_sites(study)
    drawn = ~sites.sample.present
    return sites.x[drawn], sites.y[drawn], sites.sample.weight[drawn], sites


def test_wide_layers_give_background_from_a_buffer_and_a_wider_map(study):
    prepared = study()
    x, y, _, sites = background(prepared)
    assert 199 < nearest_km(x, y).max() < 200.3
    assert sites.training_km2 == pytest.approx(
        GEOD.polygon_area_perimeter([9.03, 10.63, 10.63, 9.03], [49.53, 49.53, 51.63, 51.63])[0]
        / 1e6
        + 200 * 693
        + np.pi * 200**2,
        rel=0.02,
    )
    west, south, east, north = prepared.map_stack.grid.bounds
    assert nearest_km(np.array([west, east, 10, 10]), np.array([50, 50, south, north])).min() > 1200
    assert east - west < 60


@pytest.mark.parametrize(
    ("area", "km2"),
    [
        ({"kind": "place", "place": "Germany"}, 357_600),
        ({"kind": "box", "box": [8, 49, 12, 52]}, 94_600),
        ({"kind": "hull", "km": 20}, 41_600),
    ],
)
def test_an_area_has_its_true_size(study, area, km2):
    assert background(study(area={"training": area}))[3].training_km2 == pytest.approx(
        km2, rel=0.02
    )


def test_each_kind_of_background_follows_its_weights(study, tmp_path):
    def drawn(**sampling):
        return background(study(layers=layers, sampling={"background": 100_000} | sampling))

    effort = write_raster(
        tmp_path / "effort.tif", np.where(EAST > 10, 3, 1).astype("float32"), -20, 70
    )
    layers = [write_raster(tmp_path / "east.tif", EAST, -20, 70), effort]
    x, y, area, _ = drawn()
    km = nearest_km(x, y)
    np.testing.assert_allclose(
        area / area[0], np.cos(np.radians(y)) / np.cos(np.radians(y[0])), rtol=2e-3
    )
    for sampling, factor in (
        ({"method": "far"}, km),
        ({"method": "near", "halving_km": 100}, 0.5 ** (km / 100)),
        ({"method": "bias", "bias_layer": "effort"}, np.where(x > 10, 3, 1)),
    ):
        weight, sites = drawn(**sampling)[2:]
        np.testing.assert_allclose(weight, area * factor / (area * factor).mean(), rtol=1e-3)
        assert ("effort" in sites.sample.columns) == (sampling["method"] != "bias")
    ring = nearest_km(*drawn(method="ring", min_km=50, max_km=120, ratio=10)[:2])
    assert (len(ring), round(ring.min() / 5), round(ring.max() / 5)) == (400, 10, 24)

    points = str(write_csv(tmp_path / "g.csv", lon=[*(LON[:9] + 0.2), 40], lat=[*LAT[:9], 10]))
    assert len(drawn(method="target_group", source=points)[0]) == 40 + 9
    np.testing.assert_allclose(
        background(study(sampling={"method": "own", "source": points}))[3].sample.columns["east"][
            40:
        ],
        [*(LON[:9] + 0.22), 40.05],
        atol=1e-5,
    )


@pytest.mark.parametrize("beyond", [np.nan, 0])
def test_presences_where_no_background_can_be_drawn_are_left_out(study, tmp_path, east, beyond):
    def biased(limit):
        values = np.where(limit > EAST, 1, beyond).astype("float32")
        effort = write_raster(tmp_path / f"{limit}/effort.tif", values, -20, 70)
        return study(layers=[east, effort], sampling={"method": "bias", "bias_layer": "effort"})

    assert reasons(biased(10)) == dict.fromkeys(
        range(26, 42), "where the bias layer is 0 or has no data"
    )
    with pytest.raises(InputError, match="no data at every record"):
        biased(0)


@pytest.mark.parametrize("lon", [LON + 100, LON + 30, LON], ids=["no layers", "far", "own cells"])
def test_a_target_group_without_usable_points_is_refused(study, tmp_path, lon):
    group = str(write_csv(tmp_path / "g.csv", lon=lon, lat=LAT))
    with pytest.raises(InputError, match="the target group has 0 cells"):
        background(study(sampling={"method": "target_group", "source": group}))


@pytest.mark.parametrize(
    ("training", "mapped", "coarsened"),
    [
        ({}, "auto", True),
        ({}, "buffer", False),
        ({}, "hull", False),
        ({}, "training", False),
        ({"kind": "hull"}, "training", False),
        ({"kind": "box", "box": [8, 49, 12, 52]}, "training", True),
    ],
)
def test_an_outline_around_the_records_has_no_coarse_map(study, training, mapped, coarsened):
    assert may_coarsen(study(area={"training": training, "map": {"kind": mapped}})) == coarsened


@pytest.mark.parametrize(("west", "east"), [(180, -180), (360, 0), (190, -170), (5, 5)])
def test_a_box_without_width_is_refused(west, east):
    with pytest.raises(ValueError, match="a box runs from west"):
        Area(kind="box", box=(west, 0, east, 10))


@pytest.mark.parametrize(
    "area", [{"map": GERMANY}, {"training": GERMANY, "map": {"kind": "training"}}]
)
def test_the_km2_of_part_of_a_country_are_not_called_the_countrys(study, tmp_path, area):
    whole = study(area=area)
    west = write_raster(tmp_path / "west.tif", EAST[:, EAST[0] < 12], -20, 70)
    part = study(layers=[west], area=area)
    assert whole.map_area == "Germany"
    assert part.map_area == "the part of Germany that the layers cover"
    assert ["only part of Germany" in " ".join(one.notes) for one in (whole, part)] == [False, True]


def test_a_mapped_area_without_data_is_refused_before_the_run(study, tmp_path):
    land = write_raster(tmp_path / "land.tif", np.where(EAST < 20, EAST, np.nan), -20, 70)
    with pytest.raises(InputError, match="nothing to map"):
        Rehearsal.of(study(layers=[land], area={"map": {"kind": "box", "box": [30, 9, 35, 12]}}))


@pytest.mark.parametrize(
    ("has_layers", "settings", "cause"),
    [
        (False, {"layers": {"mask": "rain > 1"}}, r"--mask\) needs layers"),
        (False, {"layers": {"aggregate": 2}}, r"--aggregate\) needs layers"),
        (False, {"area": {"map": {"kind": "hull"}}}, r"--map-area\) needs layers"),
        (True, {"time": {"mapped": "2015"}}, r"--time\) needs predictors that change"),
        (True, {"time": {"matching": "climatological"}}, r"--matching\) needs predictors"),
        (True, {"sampling": {"min_km": 5}}, "zeros of their own.*Least distance"),
        (True, {"sampling": {"ratio": 2}}, "zeros of their own.*Points per presence"),
        (False, {"learner": "glm", "auto": {"other_species": "all"}}, "Only the automatic"),
        (False, {"learner": {"name": "glm", "formula": "lon ~ rain"}}, "not the response"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(tmp_path, east, has_layers, settings, cause):
    survey = write_csv(tmp_path / "s.csv", lon=LON, lat=LAT, presence=[0, 1] * 20, rain=LON * LAT)
    with pytest.raises(InputError, match=cause):
        study_of(survey, [east] * has_layers, **settings)


def test_own_background_and_a_mean_of_all_times_refuse_what_they_cannot_honour(
    study, months, tmp_path
):
    with pytest.raises(InputError, match=r"used as they are.*Background points"):
        study(sampling={"method": "own", "source": str(tmp_path / "r.csv"), "background": 100})
    with pytest.raises(InputError, match="cannot map 2019-03"):
        study(None, months, time={"matching": "climatological", "mapped": "2019-03"})


def test_cells_too_coarse_for_the_layers_are_named_as_the_cause(tmp_path):
    small = write_raster(tmp_path / "small.tif", EAST[:40, :40], 8, 53)
    with pytest.raises(InputError, match="smaller factor"):
        study_of(write_csv(tmp_path / "r.csv", lon=LON, lat=LAT), [small], layers={"aggregate": 99})


def test_a_mask_and_a_map_area_bound_the_records_the_map_and_its_km2(run, tmp_path, east):
    water = write_raster(
        tmp_path / "open water.tif", np.where(EAST > 10.5, 100, 0).astype("uint8"), -20, 70
    )
    summary, out = run(
        write_csv(tmp_path / "r.csv", lon=LON, lat=LAT),
        [east, water],
        layers={"mask": '"open water" < 50'},
        predictors={"use": ["east"]},
        area={"map": {"kind": "box", "box": [8, 49, 12, 52]}},
        **QUICK,
    )
    assert summary.records.left_out == {"masked out": 8}
    assert summary.map.mapped_km2 == pytest.approx(94_600 * 2.5 / 4, rel=0.002)
    assert np.isnan(sample_raster(out / "suitability.tif", [10.45, 10.55], [50, 50])).tolist() == [
        False,
        True,
    ]
    assert summary.map.range_touches_edge
    assert pd.read_csv(out / "excluded.csv").row.tolist() == list(range(34, 42))


def test_sasquatch_runs_on_global_layers_as_they_are(run, shared):
    summary, out = run(
        shared / "data/sasquatch/occurrences.csv", [shared / "data/worldclim"], **QUICK
    )
    sites = pd.read_csv(out / "sites.csv")
    assert sites.longitude.between(-180, -50).mean() > 0.99
    assert 0.7 < summary.performance.auc < 0.95
    with rasterio.open(out / "suitability.tif") as mapped:
        assert mapped.width * mapped.height < 1080 * 2160 / 4
    east = np.where(sites.longitude < mapped.bounds.left, sites.longitude + 360, sites.longitude)
    inner = ((sites.longitude * 6) % 1).between(0.01, 0.99) & ((sites.latitude * 6) % 1).between(
        0.01, 0.99
    )
    on_map = sample_raster(out / "suitability.tif", east[inner], sites.latitude[inner])
    np.testing.assert_array_equal(on_map, sites.prediction[inner].astype("float32"))
