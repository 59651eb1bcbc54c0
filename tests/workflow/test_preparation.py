"""Cleaning, combining, thinning, areas, time and background, against answers known beforehand."""

import json

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod, Transformer

from rangecast.errors import InputError
from rangecast.geo.distances import chord, earth_centred
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.inspection import table_at
from rangecast.sdm.collinearity import pearson, spearman, variance_inflation
from rangecast.sdm.thinning import too_close
from rangecast.workflow.areas import Area, Geography
from rangecast.workflow.coarse_maps import may_coarsen
from rangecast.workflow.deriving import Derivation, derive
from rangecast.workflow.preview import Rehearsal
from rangecast.workflow.sites import gather_sites
from tests.support.files import QUICK, read_raster, sample_raster, write_csv, write_raster
from tests.workflow.conftest import study_of

GEOD = Geod(ellps="WGS84")
# Forty places in Germany, each in a cell of its own.
LON, LAT = (np.array(np.divmod(np.arange(40), 8)).T * [0.4, 0.3] + [9.03, 49.53]).T
EAST = np.tile(np.arange(-20, 60, 0.1) + 0.05, (700, 1)).astype("float32")


@pytest.fixture(scope="module")
def east(tmp_path_factory):
    """Each cell's own longitude, from 20°W to 60°E and from 0° to 70°N."""
    return write_raster(tmp_path_factory.mktemp("wide") / "east.tif", EAST, -20, 70)


@pytest.fixture
def study(tmp_path, east):
    def prepare(columns=None, layers=(east,), **settings):
        records = write_csv(tmp_path / "r.csv", **{"lon": LON, "lat": LAT} | (columns or {}))
        return study_of(records, layers, **settings)

    return prepare


def reasons(study):
    return {int(row): reason for reason, lost in study.records.dropped for row in lost.rows}


def nearest_km(x, y):
    pairs = np.broadcast_arrays(x[:, None], y[:, None], LON, LAT)
    return GEOD.inv(*pairs)[2].min(axis=1) / 1000


def test_each_planted_error_gets_its_own_reason(study, tmp_path):
    planted = [
        ((0, 0), {}, "zero coordinates"),
        ((0, 50.1), {}, "zero coordinates"),
        ((50.2, 9.6), {}, "a likely swap or sign error"),
        ((-9.6, 50.2), {}, "a likely swap or sign error"),
        ((9.6, -50.2), {}, "a likely swap or sign error"),
        ((9.6, 95), {}, "impossible coordinates"),
        ((100, 20), {}, "outside the layers"),
        ((LON[0], LAT[0]), {}, "duplicate coordinates"),
        ((9.25, 50.25), {"basisOfRecord": "FOSSIL_SPECIMEN"}, "a fossil"),
        ((9.65, 50.25), {"basisOfRecord": "LivingSpecimen"}, "captive or cultivated"),
        (
            (10.05, 50.25),
            {"coordinateUncertaintyInMeters": 27_000},
            "uncertainty larger than a cell",
        ),
        ((25.0, 60.5), {}, None),
        ((10.0, 51.0), {}, None),
    ]
    sound = pd.DataFrame({"lon": LON, "lat": LAT, "coordinateUncertaintyInMeters": 5000})
    wrong = pd.DataFrame([{"lon": x, "lat": y, **more} for (x, y), more, _ in planted])
    table = dict(pd.concat([sound, wrong], ignore_index=True).assign(countryCode="DE"))
    prepared = study(table)
    assert reasons(prepared) == {42 + i: reason for i, (*_, reason) in enumerate(planted) if reason}
    kept = {
        check: set(rows) & set(prepared.records.rows) for check, rows in prepared.flagged.items()
    }
    assert kept["far"] == kept["wrong_country"] == kept["unusual"] == {53}
    assert 54 in kept["centroid"]
    assert prepared.records.read == 53

    decided = study(
        table,
        cleaning={
            "checks": {"far": "drop", "fossil": "keep"},
            "keep_rows": [52],
            "exclude_rows": [3],
        },
    )
    changes = set(reasons(decided)) ^ set(reasons(prepared))
    assert changes == {3, 50, 52, 53}


def test_a_real_distant_population_is_no_sign_error(study):
    lon, lat = np.append(LON, -LON[:20]), np.append(LAT, LAT[:20])
    assert study({"lon": lon, "lat": lat}).records.left_out == {}


def test_filters_by_attribute_date_and_polygon(study):
    columns = {
        "grade": ["Research", "casual"] * 20,
        "depth": range(40),
        "date": [f"{1981 + i}-06-15" for i in range(40)],
    }
    box = {"coordinates": [[[8, 49], [9.2, 49], [9.2, 53], [8, 53], [8, 49]]]}
    cleaning = {
        "filters": [
            {"column": "Grade", "one_of": ["research"]},
            {"column": "depth", "at_most": 35},
        ],
        "date_to": "2011",
        "outside": [box],
    }
    assert (study(columns, cleaning=cleaning).records.rows - 2).tolist() == list(range(8, 31, 2))


def test_files_of_one_kind_are_merged_and_others_never_pooled(study, tmp_path):
    other = write_csv(
        tmp_path / "b.csv",
        decimalLatitude=[LAT[0], 52.05, None],
        decimalLongitude=[LON[0], 12.05, 1],
        scientificName="Rana",
    )
    merged = study(records={"also": [str(other)]})
    assert reasons(merged) == {43: "also in an earlier file", 45: "no coordinates"}
    assert (merged.records.species, merged.columns["east"][-1]) == ({"Rana": 41}, np.float32(12.05))
    survey = write_csv(tmp_path / "s.csv", lon=LON, lat=LAT, presence=[0, 1] * 20)
    with pytest.raises(InputError, match="Pooling them would confuse"):
        study(records={"also": [str(survey)]}, integration={"integrate": False})


def test_a_table_of_sites_gives_visits_their_place(tmp_path, east):
    sites = write_csv(tmp_path / "sites.csv", Site=[f"{i:03}" for i in range(40)], lon=LON, lat=LAT)
    visits = write_csv(
        tmp_path / "visits.csv", site=[*range(39, -1, -1), 77], presence=[0, 1] * 20 + [1]
    )
    joined = study_of(visits, [east], records={"join": str(sites), "zeros": "absence"})
    assert (joined.records.x.tolist(), reasons(joined)) == (list(LON[::-1]), {42: "no coordinates"})
    write_csv(sites, Site=[1, 1], lon=[1, 2], lat=[1, 2])
    with pytest.raises(InputError, match="row 3 repeats an earlier site"):
        study_of(visits, [east], records={"join": str(sites)})


def test_wide_tables_amounts_and_classes(study):
    wide = {"Rana temporaria": [0, 3] * 20, "Bufo bufo": [0, 0, 1, 1] * 10}
    with pytest.raises(InputError, match="holds 2 species"):
        study(wide)
    assert (
        study(wide, records={"species": "bufo_bufo"}).records.present.tolist() == wide["Bufo bufo"]
    )
    amounts = study({"kg": [0, 0.25] * 20}, records={"response": "kg"}).records
    assert (amounts.response_type, amounts.present.sum()) == ("continuous", 20)
    classes = study(
        {"use": ["Nest", "roost", "none", ""] * 10},
        records={"response": "use", "presence_class": "nest"},
    ).records
    assert (classes.response_type, classes.present.sum(), len(classes)) == ("classes", 10, 30)


@given(
    st.integers(0, 999),
    st.sampled_from([(179.9, 80), (0, 0), (0, 89)]),
    st.floats(1, 60),
    st.sampled_from([np.inf, 30]),
)
def test_thinning_keeps_its_distance_and_drops_no_more(seed, centre, km, apart):
    random = np.random.default_rng(seed)
    lon, lat = (centre + random.uniform(-1, 1, (120, 2))).T
    days = random.uniform(0, 100, 120)
    marked = too_close(earth_centred(lon, lat), chord(km), random.random(120), days, apart)
    distance = GEOD.inv(*np.broadcast_arrays(lon[:, None], lat[:, None], lon, lat))[2] / 1000
    distance[np.abs(days[:, None] - days) >= apart] = np.inf
    np.fill_diagonal(distance, np.inf)
    assert distance[np.ix_(~marked, ~marked)].min() > 0.9999 * km
    assert (distance[np.ix_(marked, ~marked)].min(axis=1) < 1.0001 * km).all()


def test_records_far_enough_apart_in_time_do_not_thin_each_other(study):
    visits = {
        "lon": np.tile(LON, 3),
        "lat": np.tile(LAT, 3),
        "date": np.repeat(["2020-01-01", "2020-01-05", "2021-01-01"], 40),
    }
    assert [
        len(study(visits, sampling=how).records)
        for how in ({}, {"thin_days": 30}, {"thin_days": 4})
    ] == [40, 80, 120]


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


@pytest.fixture
def months(tmp_path):
    """Two years of monthly slices, each holding its own number from 0."""
    time = pd.date_range("2019-01-15", periods=24, freq=pd.DateOffset(months=1))
    axes = {"time": time, "lat": np.arange(45.05, 56, 0.1), "lon": np.arange(3.05, 17, 0.1)}
    values = np.arange(24.0)[:, None, None] + np.zeros((110, 140))
    xarray.Dataset({"rain": (tuple(axes), values)}, axes).to_netcdf(
        tmp_path / "rain.nc", engine="h5netcdf"
    )
    return [tmp_path / "rain.nc"]


@pytest.mark.parametrize(
    ("time", "march_2019", "december_2020"),
    [
        ({}, 2, 23),
        ({"matching": "contemporaneous"}, 5.5, 17.5),
        ({"matching": "contemporaneous", "span": "season"}, 3, 23),
        ({"matching": "climatological", "span": "month"}, 8, 17),
        ({"matching": "climatological"}, 11.5, 11.5),
    ],
)
def test_records_and_background_take_their_own_periods(
    study, months, time, march_2019, december_2020
):
    prepared = study(
        {"date": ["2019-03-31"] * 30 + ["2020-12-01"] * 10},
        months,
        time=time,
        sampling={"background": 400},
    )
    sample = gather_sites(prepared).sample
    assert sample.columns["rain"][:40].tolist() == [march_2019] * 30 + [december_2020] * 10
    assert sample.columns["rain"][40:].mean() == pytest.approx(
        0.75 * march_2019 + 0.25 * december_2020
    )


def test_a_record_that_no_slice_fits_is_left_out(study, months):
    prepared = study({"date": ["2019", "2021-02-01", ""] + ["2019-03-31"] * 37}, months)
    assert (sorted(reasons(prepared)), prepared.mapped_time) == ([2, 3, 4], "2019-03")
    with pytest.raises(InputError, match=r"change with time.*no date column"):
        study(None, months)


def test_derived_layers(tmp_path, east):
    def made(layers=(east,), **how):
        return derive(Derivation(**how), open_layers(layers), Geography(table_at, None), tmp_path)[
            0
        ][1]

    box = {"kind": "box", "box": [8, 49, 12, 52]}
    points = str(write_csv(tmp_path / "p.csv", lon=LON, lat=LAT))
    x, y = np.array([8.05, 11.95]), np.array([49.05, 51.45])
    found = sample_raster(made(operation="distance", layer="east", source=points, area=box), x, y)
    np.testing.assert_allclose(found, nearest_km(x, y), rtol=1e-4)
    metres = Transformer.from_crs(4326, 32632, always_xy=True).transform(LON, LAT)
    utm = str(write_csv(tmp_path / "utm.csv", x=metres[0], y=metres[1]))
    distance = made(operation="distance", layer="east", source=utm, area=box, crs="EPSG:32632")
    np.testing.assert_allclose(sample_raster(distance, x, y), nearest_km(x, y), rtol=1e-4)
    line = tmp_path / "river.geojson"
    line.write_text('{"type": "LineString", "coordinates": [[10, 40], [10, 60]]}')
    found = sample_raster(
        made(operation="distance", layer="east", source=str(line), area=box), x, y
    )
    np.testing.assert_allclose(found, GEOD.inv(x, y, 0 * x + 10, y)[2] / 1000, rtol=1e-3)

    coarse = made(operation="formula", formula="2 * east", aggregate=10, area=box, mask="east < 11")
    np.testing.assert_allclose(read_raster(coarse), [[17, 19, 21, np.nan]] * 3, rtol=1e-6)
    scattered = write_csv(tmp_path / "s.csv", x=[0.1, 0.3, 2.2], y=[5.1, 5.2, 5.0], ph=[4, 6, 9])
    with pytest.raises(InputError, match="not on a regular grid"):
        made(operation="rasterise", source=str(scattered))
    for idle in ({"aggregate": 2}, {"area": box}, {"mask": "ph > 5"}):
        with pytest.raises(ValueError, match="rasterise takes no"):
            made(operation="rasterise", source=str(scattered), **idle)
    np.testing.assert_array_equal(
        read_raster(made(operation="rasterise", source=str(scattered), cell_size=1)),
        [[5, np.nan, 9]],
    )


def test_collinearity_agrees_with_r(shared):

    folder = shared / "reference/glm"
    expected = {
        name: pd.read_csv(folder / f"{name}.csv", index_col=0) for name in ("pearson", "spearman")
    }
    values = pd.read_csv(folder / "train.csv")
    for name, compute in (("pearson", pearson), ("spearman", spearman)):
        np.testing.assert_allclose(
            compute(values[expected[name].columns].to_numpy(float)), expected[name], atol=1e-9
        )
    vif = json.loads((folder / "expected.json").read_text())["vif"]
    np.testing.assert_allclose(
        variance_inflation(values[list(vif)].to_numpy(float)), list(vif.values()), rtol=1e-8
    )


def test_the_errors_in_acaule_are_flagged(shared):
    data = shared / "data"
    prepared = study_of(data / "acaule/acaule.csv", [data / "bradypus/layers"])
    table = pd.read_csv(data / "acaule/acaule.csv", encoding="latin-1").set_index(
        np.arange(1366) + 2
    )
    why = pd.Series(reasons(prepared))
    assert set(why[table.index[table.lon == 0]]) == {"zero coordinates"}
    assert set(why[table.index[table.lon > 0]]) == {"a likely swap or sign error"}
    assert table.index[table.lat > 0].isin(why.index).all()
    assert len(why) + len(prepared.records) == 1366


def test_the_errors_in_myrcia_are_flagged(shared):
    folder = shared / "data/myrcia"
    left_out = study_of(
        folder / "occurrences_uncleaned.csv", [folder / "current.tif"]
    ).records.left_out
    del left_out["another presence in the same cell"]
    assert left_out == {
        "no coordinates": 3,
        "no species name": 1,
        "zero coordinates": 2,
        "duplicate coordinates": 2,
        "where the layers have no data": 2,
    }


def test_horses_take_the_climate_of_their_own_age(shared):
    folder = shared / "data/horses"
    prepared = study_of(folder / "occurrences.csv", [folder / "climate.nc"])
    used = pd.read_csv(folder / "occurrences.csv").iloc[prepared.records.rows - 2]
    with xarray.open_dataset(folder / "climate.nc", decode_times=False) as climate:
        # Nudged off the borders of cells and of periods, which go to the east, south and later.
        at = {"lon": used.longitude + 1e-6, "lat": used.latitude - 1e-6, "time": used.time_bp + 0.1}
        expected = climate.BIO1.sel(
            {axis: xarray.DataArray(v.to_numpy()) for axis, v in at.items()}, method="nearest"
        )
        agree = prepared.columns["BIO1"] == expected.to_numpy()
    assert agree[used.time_bp % 5000 != 2500].all()
    assert len(set(prepared.period)) == 3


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
