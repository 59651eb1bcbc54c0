from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import rasterio
from pyproj import Geod

from devtools.small_files import write_csv, write_raster
from rangecast.cli.projecting import projection_from
from rangecast.errors import InputError
from rangecast.geo import stack as stacks
from rangecast.geo.regions import Outlined
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.layers import align
from rangecast.intake.predictors import Predictor
from rangecast.spelling import name_key
from rangecast.workflow.analyses.publishing import replacing
from rangecast.workflow.models.model_file import PortableModel, load_model
from rangecast.workflow.models.prediction import predict_rows, spellings, stack_for
from rangecast.workflow.models.unit_changes import changes_elsewhere
from rangecast.workflow.projection import cost
from rangecast.workflow.projection.running import check_projection, project
from rangecast.workflow.projection.scenarios import (
    Scenario,
    describe,
    folder_names,
    scenarios_from,
)
from rangecast.workflow.projection.settings import Projection
from rangecast.workflow.results.overlap import overlap
from tests.support.rasters import read_raster
from tests.support.specs import QUICK

# Cells of 10 km on an equal-area projection, whose middle lies on the 180th meridian.
GRID = {"west": -2e5, "north": 1e5, "cell": 1e4, "crs": "+proj=laea +lon_0=180 +datum=WGS84"}
ROW, COLUMN = np.mgrid[:20, :40].astype(np.float32)
PREDICTORS = [Predictor(name=name, kind="continuous") for name in ("bio_1", "soil")]


class Niche:
    """A model that is known exactly: suitable from 10 to 19 °C, and everywhere applicable."""

    threshold, dropped, columns = 0.5, (), None
    members = (SimpleNamespace(recipe=SimpleNamespace(dropped={})),)
    applicability = property(lambda self: self)

    def predict(self, columns):
        return np.where((columns["bio_1"] >= 10) & (columns["bio_1"] < 20), 0.9, 0.1)

    def inside(self, columns):
        return columns["bio_1"] >= 12


KNOWN = PortableModel(Niche(), PREDICTORS, "relative suitability", None, Niche())


@pytest.fixture
def layers(tmp_path):
    def write(folder, grid=GRID, **named):
        for name, values in named.items():
            write_raster(tmp_path / folder / f"{name}.tif", values, **grid)
        return open_layers([tmp_path / folder])

    return write


@pytest.fixture
def go(layers, tmp_path):
    present = align(layers("now", bio_1=COLUMN, soil=ROW + 0.5))[0]

    def projected(futures, stack=present, out=tmp_path / "out", **settings):
        scenarios = [Scenario(name, layers(name, bio01=one)) for name, one in futures.items()]
        return project(KNOWN, stack, scenarios, Projection(hold=["soil"], **settings), out)

    projected.present = present
    return projected


@pytest.mark.parametrize(("dispersal", "gained"), [("unlimited", 6), ("none", 0), ("limited", 2)])
def test_a_known_shift_across_the_date_line(go, tmp_path, monkeypatch, dispersal, gained):
    monkeypatch.setattr(stacks, "WINDOW_SIDE", 16)
    result = go({"cooler": COLUMN - 6}, dispersal=dispersal, dispersal_km=25)
    (one,), strip = result.scenarios, 2000
    change = one.change
    found = [change.gain.km2, change.loss.km2, change.stable.km2, result.present.range.km2]
    assert found == pytest.approx(np.array([gained, 6, 4, 10]) * strip, rel=1e-4)
    assert change.km2_by_dispersal == pytest.approx(
        {"none": 4 * strip, "limited": 6 * strip, "unlimited": 10 * strip}, rel=1e-4
    )
    shares = {"none": 2 / 4, "limited": 2 / 6, "unlimited": 2 / 10}
    assert change.extrapolated_by_dispersal == pytest.approx(shares, rel=1e-4)
    assert one.range.km2 == change.gain.km2 + change.stable.km2
    assert (change.loss.extrapolated, change.stable.extrapolated) == pytest.approx((1, 0.5))
    assert change.shift.km == pytest.approx(30 + 5 * gained, rel=1e-3)
    assert (change.shift.bearing, change.shift.direction) == (pytest.approx(90, abs=0.01), "east")
    assert one.schoener_d == pytest.approx(1 - 6 * 0.8 / 12, abs=1e-5)
    expected = [0] * 10 + [1] * 6 + [2] * 4 + [3] * gained + [0] * (20 - gained)
    assert (read_raster(tmp_path / "out/cooler/change.tif") == expected).all()
    assert (read_raster(tmp_path / "out/cooler/range.tif") == (np.array(expected) > 1)).all()


def test_dispersal_is_a_geodesic_distance(go, layers, tmp_path, monkeypatch):
    monkeypatch.setattr(stacks, "WINDOW_SIDE", 8)
    grid, seed = {"west": 160.0, "north": 80.0, "cell": 1.0}, (ROW == 10) & (COLUMN == 18)
    present = align(layers("north", grid, bio_1=np.float32(15) * seed, soil=ROW))[0]
    scenario = Scenario("all", layers("all", grid, bio_1=ROW * 0 + 15, soil=ROW))
    settings = projection_from(dispersal="400", trust_units=True)
    project(KNOWN, present, [scenario], settings, tmp_path / "far")
    metres = Geod(ellps="WGS84").inv(ROW * 0 + 178.5, ROW * 0 + 69.5, COLUMN + 160.5, 79.5 - ROW)[2]
    assert (read_raster(tmp_path / "far/all/range.tif") == (metres <= 4e5)).all()


def test_cells_that_only_one_has_are_neither_gained_nor_lost(go, layers, tmp_path):
    present = align(layers("gappy", bio_1=np.where(ROW < 2, np.nan, COLUMN), soil=ROW))[0]
    scenario = Scenario("s", layers("s", bio_1=np.where(ROW > 16, np.nan, COLUMN - 6), soil=ROW))
    result = project(KNOWN, present, [scenario], Projection(), tmp_path / "out")
    change = result.scenarios[0].change
    gaps = [change.present_only_km2, change.present_only_range_km2, change.scenario_only_km2]
    assert gaps == pytest.approx([12_000, 3000, 8000], rel=1e-4)
    assert change.present_km2 == change.loss.km2 + change.stable.km2
    assert change.present_km2 + gaps[1] == pytest.approx(result.present.range.km2)
    assert "no data for 12,000 km²" in " ".join(result.notes)
    unmapped = np.isnan(read_raster(tmp_path / "out/s/suitability.tif"))
    assert (unmapped == (read_raster(tmp_path / "out/s/change.tif") == 255)).all()


def test_the_present_area_and_coarse_grid_apply_to_the_future(go):
    coarse = replace(go.present, grid=go.present.grid.coarsened(2))
    result = go({"s": COLUMN - 6}, coarse.within(Outlined.of_box((170, 0, 190, 5))))
    assert result.scenarios[0].change.gain.km2 == pytest.approx(6000, rel=1e-4)


def test_climate_models_are_combined(go, tmp_path):
    result = go({"A ssp585 2050": COLUMN - 2, "B_ssp585_2050": COLUMN / 2, "A ssp126 2050": COLUMN})
    (group,) = result.groups
    assert (group.lowest_km2, group.mean_km2) == pytest.approx((20_000, 30_000), rel=1e-4)
    maps = [read_raster(tmp_path / "out" / one.file)[0, [0, 15, 21]] for one in result.maps[-3:]]
    expected = [[0, 0.5, 1], [0.1, 0.5, 0.9], [0, 0.8 / 2**0.5, 0]]
    np.testing.assert_allclose(maps, expected, atol=1e-6)
    inside = read_raster(tmp_path / "out" / result.maps[-1].applicability)
    assert (inside == (COLUMN >= 24)).all()
    assert result.tables[-1].rows[0]["Extrapolated, of the mean (%)"] == pytest.approx(20, rel=1e-4)


def test_another_region_and_no_crs(go, layers, tmp_path):
    far = Scenario("far", layers("far", {}, soil=ROW, BIO1=COLUMN))
    (one,) = project(KNOWN, go.present, [far], Projection(), tmp_path / "o").scenarios
    assert (one.own_extent, one.change, one.range.km2 > 0) == (True, None, True)
    assert not (tmp_path / "o/far/change.tif").exists()
    with pytest.raises(InputError, match="no “soil” to hold"):
        check_projection(PREDICTORS, go.present, [far], Projection(hold=["soil"]))
    plain = layers("plain", {"crs": None}, soil=ROW, bio_1=COLUMN)
    result = project(KNOWN, align(plain)[0], [Scenario("s", plain)], Projection(), tmp_path / "p")
    assert (result.scenarios[0].range, result.scenarios[0].warren_i) == (None, 1)


@pytest.mark.parametrize(
    ("factor", "offset", "said"),
    [(10, 0, "multiplied by 10"), (0.1, 0, "divided by 10"), (1, 273.15, "kelvin"), (1.8, 32, "F")],
)
def test_other_units_stop_it(go, factor, offset, said):
    future = {"warm": (COLUMN + 3) * factor + offset}
    with pytest.raises(InputError, match=f"“warm”: Layer “bio_1”.*{said}"):
        go(future)
    go(future, trust_units=True)


NOW = {"bio5": COLUMN + 20, "bio6": ROW, "cover": COLUMN // 10}
MIXED = [
    Predictor(name=name, kind="categorical" if name == "cover" else "continuous") for name in NOW
]


@pytest.fixture
def check(layers):
    def checked(future, **settings):
        now = [replace(one, categorical=one.name == "cover") for one in layers("now", **NOW)]
        scenarios = [Scenario("s", layers("s", **future))]
        return check_projection(MIXED, align(now)[0], scenarios, Projection(**settings))

    return checked


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"bio5": ROW + 3, "bio6": COLUMN + 23}, "“bio5” looks like “bio6”"),
        ({"cover": (NOW["cover"] + 1) % 4}, r"renumbered \(0 to 1"),
        ({"cover": ROW + 100}, "codes that the present lacks"),
        ({"bio5": 2 + ROW / 40}, "changes, not temperatures"),
        ({"bio6": np.where(ROW + COLUMN, ROW, -32768)}, "-32768 seems to stand for no data"),
    ],
)
def test_layers_that_are_not_what_they_are_named_stop_it(check, changed, said):
    with pytest.raises(InputError, match=said):
        check(NOW | changed)
    check(NOW | changed, trust_units=True)


def test_real_change_passes_and_a_flipped_grid_is_noted(check):
    assert check({"bio5": COLUMN + 26, "bio6": ROW + 25, "cover": NOW["cover"].clip(2)}) == []
    assert "pattern of “bio6”" in check(NOW | {"bio6": ROW[::-1]})[0]


def test_a_layer_with_a_longer_name_is_not_held_unasked(check):
    future = {"bio_05_future": COLUMN + 22, "bio6": ROW + 2, "bio51": ROW}
    with pytest.raises(InputError, match=r"but has “bio_05_future”\. "):
        check(future, hold_missing=True)
    assert "“bio5”, “cover”" in check(future, hold=["bio5"], hold_missing=True)[0]


def test_each_time_of_the_layers_is_a_scenario(go, layers, tmp_path):
    dated = layers("dated", soil=ROW, **{"bio1@2050": COLUMN - 2, "bio1@2090": COLUMN - 5})
    settings = Projection(hold_missing=True)
    result = project(KNOWN, go.present, [Scenario("s", dated)], settings, tmp_path / "o")
    found = {one.mid_year: one.change.gain.km2 for one in result.scenarios}
    assert found == pytest.approx({2050: 4000, 2090: 10_000}, rel=1e-4)


@pytest.mark.parametrize("given", [{"dispersal": 30}, {"dispersal_km": 30}])
def test_a_distance_alone_limits_dispersal(given):
    assert Projection(**given) == Projection(dispersal="limited", dispersal_km=30)


def test_a_full_disk_stops_it_before_any_map(go, tmp_path, monkeypatch):
    monkeypatch.setattr(cost.shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(InputError, match="GB of disk"):
        go({"s": COLUMN})
    assert not list((tmp_path / "out").iterdir())


def test_other_units_show_in_a_much_larger_area():
    random = np.random.default_rng(0)
    first, second = random.uniform(size=(2, 20_000))
    world = {"a": 4000 * first**2, "b": 30 * second, "c": first + second, "d": first * second}
    part = (abs(first - 0.6) < 0.08) & (abs(second - 0.5) < 0.08)
    known = {name: values[part] for name, values in world.items()}
    assert changes_elsewhere(known, world) == {}
    assert changes_elsewhere(known, world | {"a": world["a"] * 10}) == {"a": "multiplied by 10"}


def test_a_thinner_tail_of_a_mostly_zero_layer_is_no_change_of_units():
    rain = np.linspace(0, 1, 100)
    known, found = ({"frost": np.repeat([0.0, top], [95, 5]), "rain": rain} for top in (10, 1))
    assert changes_elsewhere(known, found) == {}


def test_missing_layers_are_named(go, layers):
    scenarios = [Scenario("s", layers("s", bio01=COLUMN))]
    with pytest.raises(InputError, match=r"“s”.*“soil”.*--hold soil"):
        check_projection(PREDICTORS, go.present, scenarios, Projection())
    notes = check_projection(PREDICTORS, go.present, scenarios, Projection(hold_missing=True))
    assert notes == ["Read “bio01” as “bio_1”.", "Held at present values: “soil”."]


def test_an_earlier_result_survives_failure_and_leaves_nothing_stale(go, tmp_path):
    out = tmp_path / "kept"

    def publish(futures):
        with replacing(out) as draft:
            go(futures, out=draft)
        return sorted(path.name for path in out.iterdir())

    publish({"a": COLUMN, "b": COLUMN})
    (out / "a/mine.txt").write_text("mine")
    with pytest.raises(InputError):
        publish({"c": COLUMN * 10})
    assert (out / "b/change.tif").exists()
    assert publish({"d": COLUMN}) == ["a", "analysis.json", "d", "present"]
    assert [path.name for path in (out / "a").iterdir()] == ["mine.txt"]
    write_raster(out / "e/range.tif", ROW)
    with pytest.raises(InputError, match="in the way"):
        publish({"e": COLUMN})


@pytest.mark.parametrize(
    ("name", "label", "year"),
    [
        ("wc2.1_10m_bioc_ACCESS-CM2_ssp126_2041-2060", "ACCESS-CM2, SSP1-2.6, 2041–2060", 2050.5),
        ("MIROC6 ssp585 2081-2100", "MIROC6, SSP5-8.5, 2081–2100", 2090.5),
        ("CHELSA_2071-2100_gfdl-esm4_ssp370_V.2.1", "gfdl-esm4, SSP3-7.0, 2071–2100", 2085.5),
        ("rcp85_2070", "RCP8.5, 2070", 2070),
        ("future", "future", None),
    ],
)
def test_names_are_read(name, label, year):
    assert (describe(name).label, describe(name).mid_year) == (label, year)


def test_names_are_never_paths():
    names = ["ssp585", "Warm_2050", "warm_2050", "../up", "Present", "未来", "analysis.json"]
    assert folder_names(names) == [
        "ssp585", "Warm_2050", "warm_2050-2", "up", "Present-2", "scenario", "analysis.json-2",
    ]  # fmt: skip


def test_overlap_by_hand(tmp_path):
    def written(name, values, **grid):
        return write_raster(tmp_path / name, np.float32(values), **GRID | grid)

    first = written("a.tif", [[0.2, 0.2, 0, 0.7]])
    # p = (1/2, 1/2, 0) and q = (1/4, 1/4, 1/2), on cells half as wide.
    second = written("b.tif", np.kron([[0.1, 0.1, 0.2, np.nan]], np.ones((2, 2))), cell=5e3)
    found = overlap(first, second)
    assert (found.schoener_d, found.warren_i, found.cells) == pytest.approx((0.5, 0.5**0.5, 3))
    with pytest.raises(InputError, match="do not meet"):
        overlap(first, written("c.tif", [[1, 1]], west=1e6))
    with pytest.raises(InputError, match="negative"):
        overlap(first, written("d.tif", [[-1, 1]]))


REAL = {
    "myrcia": ("occurrences.csv", "current.tif", "future", None),
    "lacerta": ("occurrences.csv", "present", "future", None),
    "uk_birds": ("ring_ouzel.csv", "bioclim_current.tif", "bioclim_future.tif", None),
    "mammals": ("species.csv", "bioclim_current.tif", "bioclim_future.tif", "GuloGulo"),
}


def cells_of(layers):
    found = {}
    for layer in layers:
        with rasterio.open(layer.path) as file:
            values = file.read(layer.band, masked=True).astype(float).filled(np.nan)
        found[name_key(layer.name)] = values.ravel()
    return found


@pytest.mark.parametrize("name", REAL)
def test_real_futures_equal_table_predictions(shared, run, tmp_path, name):
    *files, species = REAL[name]
    records, now, later = (shared / "data" / name / file for file in files)
    _, folder = run(records, [now], records={"species": species}, **QUICK)
    portable, layers = load_model(folder).for_projection(), open_layers([now])
    present, scenarios = stack_for(portable, layers)[0], scenarios_from([str(later)])
    scenarios.append(Scenario("shuffled", scenarios[0].layers[::-1]))
    result = project(portable, present, scenarios, Projection(hold_missing=True), tmp_path / "out")
    assert (len(scenarios), len(result.groups)) == ((9, 4) if name == "myrcia" else (2, 0))
    for scenario, one in zip(scenarios, result.scenarios, strict=True):
        mapped = read_raster(tmp_path / "out" / one.folder / "suitability.tif").ravel()
        values, known = cells_of(layers) | cells_of(scenario.layers), ~np.isnan(mapped)
        columns = {each.name: values[name_key(each.name)][known] for each in portable.needed}
        table = read_table(write_csv(tmp_path / "cells.csv", **columns))
        np.testing.assert_allclose(mapped[known], predict_rows(portable, table)[0], atol=1e-6)
        whole = one.change.present_km2 + one.change.present_only_range_km2
        assert whole == pytest.approx(result.present.range.km2)
    first = next(each.name for each in portable.needed if each.kind == "continuous")
    pd.DataFrame(columns | {first: columns[first] * 10}).to_csv(tmp_path / "x.csv", index=False)
    with pytest.raises(InputError, match=f"Column “{first}”.*multiplied by 10"):
        predict_rows(portable, read_table(tmp_path / "x.csv"))


def test_an_expected_count_is_mapped_on_the_cells_compared(run, layers, tmp_path):
    grid = {"west": 0.0, "north": 20.0, "cell": 1.0}
    counts = np.random.default_rng(0).poisson(np.exp(COLUMN / 10 - 2))
    at = np.s_[2::2, ::2]
    columns = {"lon": COLUMN + 0.5, "lat": 19.5 - ROW, "n": counts}
    records = write_csv(tmp_path / "n.csv", **{k: v[at].ravel() for k, v in columns.items()})
    now = layers("gappy", grid, bio1=np.where(ROW < 2, np.nan, COLUMN))
    _, out = run(records, [tmp_path / "gappy"], **QUICK, records={"response": "n"})
    same = Scenario("same", layers("same", grid, bio1=COLUMN))
    project(load_model(out), align(now)[0], [same], Projection(), tmp_path / "o")
    np.testing.assert_array_equal(
        read_raster(tmp_path / "o/same/expected.tif"), read_raster(out / "expected.tif")
    )


def test_providers_names_for_one_variable_are_matched():
    names = ["wc2.1_10m_bioc_MIROC6_ssp585_2081-2100_1", "bio10", "soil_bio1"]
    assert spellings("wc2.1_10m_bio_1", names) == names[:1]
    assert spellings("CHELSA_bio10_1981-2010_V.2.1", names) == ["bio10"]
    assert spellings("soil", names) == []
