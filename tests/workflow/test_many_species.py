"""Richness and priorities of ranges that are written by hand, so that their sums are known."""

import json
from itertools import count, product

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod

from devtools.small_files import write_csv, write_raster
from rangecast.errors import InputError
from rangecast.geo.stack import Stack
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.layers import read_layers
from rangecast.intake.zones import Zones
from rangecast.workflow.batches.community import community_of
from rangecast.workflow.batches.priorities import map_priorities
from rangecast.workflow.batches.richness import map_richness
from rangecast.workflow.batches.settings import Inclusion, Priorities
from rangecast.workflow.fitness.verdicts import USES
from rangecast.workflow.pipeline import run_study
from tests.support.rasters import read_raster
from tests.support.species import SURVEYED, write_survey
from tests.support.specs import QUICK
from tests.workflow.conftest import study_of


def km2(west, south, east, north):
    box = shapely.box(west, south, east, north).segmentize(0.01)
    return abs(Geod(ellps="WGS84").geometry_area_perimeter(box)[0]) / 1e6


# Of cells of 1°, from 50°N southwards.
ROW_KM2 = np.array([km2(0, 49 - row, 1, 50 - row) for row in range(12)])[:, None]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    study = study_of(*write_survey(folder, 120), **QUICK | SURVEYED)
    return run_study(study, folder / "result").model_dump_json()


@pytest.fixture
def species(template, tmp_path, monkeypatch):
    """Write a result whose range is where `chance` reaches 0.5."""
    numbers = count()
    # So that even these small maps take several windows.
    monkeypatch.setattr(Stack, "window_shape", property(lambda stack: (1, stack.grid.width)))

    def write(name, chance, west=10, north=50, outside=0, verdict="suitable", seen=(), **more):
        folder, chance = tmp_path / f"species-{next(numbers)}", np.array(chance, "float32")
        place = {"west": west, "north": north, "cell": 1, "crs": more.pop("crs", "EPSG:4326")}
        write_raster(folder / "suitability.tif", chance, **place)
        inside = 1 - np.broadcast_to(outside, chance.shape)
        for file, values in (("range", chance >= 0.5), ("applicability", inside)):
            classes = np.where(np.isnan(chance), 255, values).astype("uint8")
            write_raster(folder / f"{file}.tif", classes, nodata=255, **place)
        lon, lat = np.reshape(seen, (-1, 2)).T
        write_csv(folder / "sites.csv", longitude=lon, latitude=lat, presence=np.ones(len(lon)))
        words = {"label": "", "verdict_label": "", "because": "", "verdict": verdict}
        uses = [{"use": use, **words} for use in USES]
        summary = json.loads(template) | more | {"species": name}
        summary["fitness"] = {"uses": uses, "findings": [], "cannot_show": [], "basis": ""}
        summary["map"] |= {"cells": int(np.isfinite(chance).sum()), "range_touches_edge": False}
        (folder / "summary.json").write_text(json.dumps(summary))
        return folder

    return write


@pytest.fixture
def richness(tmp_path):
    def go(folders, zones=None, **asked):
        community = community_of(folders, "range", Inclusion(**asked))
        return map_richness(community, zones, tmp_path, threads=2)

    return go


@pytest.fixture
def priorities(tmp_path):
    def go(folders, cost=None, locked=None, **settings):
        asked = Priorities(**settings)
        layer = None
        if cost is not None:
            (layer,) = read_layers(write_raster(tmp_path / "cost.tif", cost, cell=1))
        locked = locked and Zones.of("parks", ["park"], [locked])
        found = map_priorities(
            community_of(folders, "sites", asked), asked, layer, locked, tmp_path
        )
        plan = {row["Figure"]: row["Value"] for row in found.tables[1].rows}
        return found, plan, read_raster(tmp_path / "priorities.tif")

    return go


@pytest.fixture
def pair(species):
    """The second lies a cell further east, and its model is poor."""
    return [
        species("=1+1", [[0.9, 0.6], [0.1, np.nan]], outside=[[0, 1], [1, 0]], seen=[10.2, 49.5]),
        species("<b>x</b>", [[0.7, 0.2], [0.5, 0.8]], west=11, verdict="unsuitable"),
    ]


def test_richness_is_the_known_sum_of_maps_with_different_extents(pair, richness, tmp_path):
    found = richness(pair)
    first, second = 1000 / (2 * ROW_KM2[0, 0]), 1000 / (ROW_KM2[0, 0] + 2 * ROW_KM2[1, 0])
    expected = {
        "richness": [[1, 2, 0], [0, 1, 1]],
        "expected_richness": [[0.9, 1.3, 0.2], [0.1, 0.5, 0.8]],
        "rarity": [[first, first + second, 0], [0, second, second]],
        "extrapolated": [[0, 1, 0], [0, 0, 0]],
        "not_suitable": [[0, 1, 0], [0, 1, 1]],
        "species_mapped": [[1, 2, 1], [1, 1, 1]],
    }
    for name, values in expected.items():
        assert read_raster(tmp_path / f"{name}.tif") == pytest.approx(np.array(values), rel=1e-3)
    assert "20% rests on extrapolation, and 60% on 1 model judged not suitable" in found.headline
    assert any("differ in extent" in note for note in found.notes)


def test_doubtful_models_and_cells_can_be_left_out(pair, richness, tmp_path):
    richness(pair, without_unsuitable=True, without_extrapolated=True)
    np.testing.assert_equal(read_raster(tmp_path / "richness.tif"), [[1, 0], [0, np.nan]])
    with pytest.raises(InputError, match="No model is suitable"):
        richness(pair[1:], without_unsuitable=True)


def test_relative_suitability_is_never_summed(pair, species, richness):
    found = richness([*pair, species("c", [[0.9]], output="relative suitability")])
    assert "expected_richness.tif" not in found.files


def test_ranges_meet_across_180_degrees(species, richness, tmp_path):
    richness([species("a", [[1, 1, 1]], west=178), species("b", [[1, 1]], west=-180)])
    assert read_raster(tmp_path / "richness.tif").tolist() == [[1, 1, 2, 1]]


def test_without_a_crs_areas_are_cells(species, richness, priorities):
    plain = [species("a", [[1, 1, 0, 0]], crs=None), species("b", [[0, 1, 1, 0]], crs=None)]
    assert "(4 cells)" in richness(plain).headline
    assert priorities(plain, target=0.5)[2].tolist() == [[0, 1, 0, 0]]
    with pytest.raises(InputError, match="no CRS"):
        richness(plain, Zones.of("z", ["z"], [shapely.box(10, 49, 11, 50)]))


def test_maps_that_cannot_be_added_up_are_refused(pair, species, richness):
    for other, why in [
        (pair[0], "counted twice"),
        (species("c", [[1]], west=10.5), "do not share their cells"),
    ]:
        with pytest.raises(InputError, match=why):
            richness([*pair, other])


def test_the_watch_list_counts_partial_cells_and_keeps_names_as_text(pair, richness, tmp_path):
    boxes = [(10, 49.25, 11.5, 50), (12, 49, 13, 50), (60, 0, 61, 1)]
    zones = Zones.of("z", ["@west", "east", "far"], shapely.box(*np.array(boxes).T))
    by_zone, listed, _ = (table.rows for table in richness(pair, zones).tables)
    assert [(row["Species"], row["Not recorded"]) for row in by_zone] == [
        (2, 1),
        (0, 0),
        (None, None),
    ]
    assert [(row["Species"], row["Presences"]) for row in listed] == [("=1+1", 1), ("<b>x</b>", 0)]
    areas = [km2(10, 49.25, 11.5, 50), km2(11, 49.25, 11.5, 50)]
    assert [row["Suitable km²"] for row in listed] == pytest.approx(areas, rel=1e-3)
    assert listed[0]["% extrapolated"] == pytest.approx(100 / 3, rel=1e-3)
    assert listed[0]["% of range"] == pytest.approx(50 * areas[0] / ROW_KM2[0, 0], rel=1e-3)
    assert pd.read_csv(tmp_path / "watch_list.csv").iloc[0, :2].tolist() == ["'@west", "'=1+1"]
    sheet = read_table(tmp_path / "richness.xlsx", sheet="Watch list").frame()
    assert sheet.iloc[0, :2].tolist() == ["@west", "=1+1"]


@pytest.mark.parametrize("seed", range(4))
def test_the_priority_map_is_the_best_of_all_maps(species, priorities, seed):
    """With costs, a cell without one, and a reserve that takes one and a half cells."""
    random = np.random.default_rng(seed)
    ranges, cost = random.random((3, 3, 4)) < 0.6, random.uniform(1, 9, (3, 4))
    cost[2, 3], locked = np.nan, np.zeros((3, 4))
    locked[0, :2] = 1, 0.4
    folders = [species(name, one) for name, one in zip("abc", ranges, strict=True)]
    found, plan, classes = priorities(folders, cost, shapely.box(10, 49, 11.4, 50), target=0.55)

    plans = np.array(list(product([0, 1], repeat=12))).reshape(-1, 3, 4)
    bought = plans[plans[:, 2, 3] == 0] * (1 - locked) * ROW_KM2[:3]
    held = np.einsum("prc,src->ps", bought + locked * ROW_KM2[:3], ranges)
    whole = (ranges * ROW_KM2[:3]).sum(axis=(1, 2))
    prices = np.where((held >= 0.55 * whole).all(axis=1), np.nansum(bought * cost, (1, 2)), np.inf)
    best = prices.argmin()
    assert classes.tolist() == np.where(locked == 1, 2, bought[best] > 0).tolist()
    assert plan["Cost"] == pytest.approx(prices[best], rel=1e-3)
    gets = {row["Species"]: row["Held km²"] for row in found.tables[0].rows}
    assert [gets[name] for name in "abc"] == pytest.approx(held[best], rel=1e-3)
    assert "optimality gap 0%" in found.headline


def test_a_large_map_gets_larger_units_and_still_meets_its_targets(species, priorities):
    ranges = np.random.default_rng(0).random((2, 7, 8)) < 0.4
    folders = [species(name, one) for name, one in zip("ab", ranges, strict=True)]
    _, plan, classes = priorities(folders, most_units=10)
    assert (plan["Cells along a unit's side"], plan["Planning units"]) == (3, 9)
    assert (classes == classes[::3, ::3].repeat(3, 0).repeat(3, 1)[:7, :8]).all()
    assert plan["Selected km²"] == pytest.approx((classes * ROW_KM2[:7]).sum(), rel=1e-3)
    for one in ranges * ROW_KM2[:7]:
        assert 0.3 <= (one * classes).sum() / one.sum() < 1


def test_a_target_out_of_reach_is_named_and_bad_costs_are_refused(species, priorities):
    folders = [species("a", [[1, 1, 0]]), species("b", [[0, 0, 1]]), species("c", [[0, 0, 0]])]
    found, _, classes = priorities(folders, np.array([[1, np.nan, 1]]), target=0.9)
    assert classes.tolist() == [[1, 0, 1]]
    assert [row["Target met"] for row in found.tables[0].rows] == ["No", "Yes", "No range"]
    assert "1 of 2 species" in found.headline
    for cost, why in (([[1, -1, 1.0]], "negative"), ([[np.nan] * 3], "no data")):
        with pytest.raises(InputError, match=why):
            priorities(folders, np.array(cost))
