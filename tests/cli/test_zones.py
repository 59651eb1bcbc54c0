"""Zones, against areas that are worked out without the product's code."""

import json
import shutil
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from pyproj import Transformer
from scipy import ndimage

from devtools.small_files import write_csv, write_raster
from rangecast.workflow.analyses.products import mark_outdated
from rangecast.workflow.fieldwork.changes import change_sentences
from rangecast.workflow.projection.change import Tally
from rangecast.workflow.results.result import Result
from rangecast.workflow.results.wording import km2 as in_words
from tests.geo.test_coverage import geodesic_km2
from tests.support.commands import rangecast
from tests.support.rasters import read_raster
from tests.support.species import (
    FORMULA,
    LAYERS,
    SURVEYED,
    TRUTH,
    km2_of,
    records_in,
    write_layers,
    write_survey,
)
from tests.support.specs import QUICK
from tests.support.zones import HALVES, write_zones

# The share of each column of cells that lies in the western half.
WEST = (50.3 - np.arange(100)).clip(0, 1)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoned")
    records, _ = write_survey(folder)
    write_layers(folder / "cold", bio6=LAYERS["bio6"] - 0.5)
    write_layers(folder / "wet", bio12=LAYERS["bio12"] + 0.6)
    spec = QUICK | SURVEYED | {"learner": {"name": "glm", "formula": FORMULA}}
    (folder / "spec.json").write_text(json.dumps(spec))
    rangecast(
        *("run", records, "--layers", folder / "layers", "--spec", folder / "spec.json"),
        *("--scenario", f"cold={folder / 'cold'}", "--scenario", f"wet={folder / 'wet'}"),
        *("--zones", write_zones(folder / "halves.geojson", HALVES, column="unit")),
        *("--zone-column", "unit", "--out", folder / "result", "--threads", 1),
    )
    return folder / "result"


@pytest.fixture
def count(result, tmp_path):
    """The zones' rows, what was printed, and the folder."""

    def go(shapes, *flags, of=result):
        zones, out = write_zones(tmp_path / "z.geojson", shapes), tmp_path / "out"
        done = rangecast("zones", of, zones, "--out", out, "--threads", 1, *flags)
        return pd.read_csv(out / "zones.csv", index_col="zone"), done.stdout + done.stderr, out

    return go


def table_in(folder, name):
    tables = json.loads((folder / "analysis.json").read_text())["tables"]
    return pd.DataFrame(next(one["rows"] for one in tables if one["id"] == name))


def test_zones_that_tile_the_map_sum_to_the_whole(result):
    rows = pd.read_csv(result / "zones.csv", index_col="zone")
    summary = json.loads((result / "summary.json").read_text())
    assert list(rows.area_km2) == pytest.approx([*map(geodesic_km2, HALVES.values())], rel=1e-4)
    assert rows.area_km2.sum() == pytest.approx(summary["map"]["mapped_km2"])
    assert rows.suitable_km2.sum() == pytest.approx(summary["range_km2"])
    assert list(rows.high_km2 + rows.medium_km2) == pytest.approx(list(rows.suitable_km2))
    assert list(rows.low_km2 + rows.suitable_km2) == pytest.approx(list(rows.area_km2))
    assert rows.remark.isna().all()


def test_a_zones_figures_are_those_of_the_maps(result):
    west = pd.read_csv(result / "zones.csv", index_col="zone").loc["West"]
    suitable, beyond = (
        read_raster(result / "range.tif"),
        1 - read_raster(result / "applicability.tif"),
    )
    cold, wet = (read_raster(result / f"scenarios/{name}/change.tif") for name in ("cold", "wet"))
    kept, km2 = (cold == 2) & (wet == 2), km2_of(suitable * WEST)
    expected = {
        "suitable_km2": km2,
        "share_of_zone": km2 / geodesic_km2(HALVES["West"]),
        "share_of_range": km2 / km2_of(suitable),
        "extrapolated_share": km2_of(suitable * beyond * WEST) / km2,
        "lost_km2_cold": km2_of((cold == 1) * WEST),
        "gained_km2_wet": km2_of((wet == 3) * WEST),
        "change_wet": km2_of((wet >= 2) * WEST) / km2 - 1,
        "refugia_km2": km2_of(kept * WEST),
    }
    assert all(expected.values())
    assert dict(west[list(expected)]) == pytest.approx(expected, rel=1e-3)
    np.testing.assert_array_equal(read_raster(result / "zones/refugia/refugia.tif") == 2, kept)


def test_overlaps_count_once_and_the_rest_falls_into_patches(result, count):
    shapes = {"A": shapely.box(5, 40, 14, 50), "B": shapely.box(12, 40, 15, 50)}
    rows, said, out = count(shapes | {"Far": shapely.box(100, 0, 101, 1)})
    assert list(rows.remark.fillna("")) == ["partly off the map", "", "wholly off the map"]
    assert rows.mapped_share["A"] == pytest.approx(4 / 9, rel=1e-4)
    assert all(words in said for words in ("zones overlap", "wholly off", "“Far”"))
    suitable, east = read_raster(result / "range.tif") == 1, np.arange(100) >= 50
    protected = km2_of(suitable & ~east) / km2_of(suitable)
    assert f"lies in 2 zones: {protected:.0%}." in said

    labels, found = ndimage.label(suitable & east, np.ones((3, 3)))
    km2 = np.array([km2_of(labels == label) for label in range(1, found + 1)])
    largest, patches = np.argsort(-km2)[:10], table_in(out, "zones-patches")
    np.testing.assert_allclose(patches["Suitable km²"], km2[largest], rtol=1e-4)
    at = ((50 - patches.Latitude) * 10).astype(int), ((patches.Longitude - 10) * 10).astype(int)
    np.testing.assert_array_equal(labels[at], largest + 1)
    drawn = read_raster(out / "protection.tif")
    np.testing.assert_array_equal(drawn == 3, np.isin(labels, largest + 1))
    np.testing.assert_array_equal(drawn == 1, suitable & ~east)


def test_ones_own_threshold_and_cuts_need_no_refit(result, count, monkeypatch):
    monkeypatch.delattr("rangecast.workflow.zones.running.refit")
    west = count(HALVES, "--threshold", 0.8, "--cuts", "0.2,0.9")[0].loc["West"]
    now, cold = (read_raster(result / f"{at}suitability.tif") for at in ("", "scenarios/cold/"))
    expected = [km2_of(cells * WEST) for cells in (now >= 0.8, now >= 0.9, now < 0.2, cold >= 0.8)]
    found = west[["suitable_km2", "high_km2", "low_km2", "future_km2_cold"]]
    assert list(found) == pytest.approx(expected, rel=1e-4)


@pytest.mark.slow
def test_intervals_hold_the_truth_and_widen_when_the_threshold_is_picked_anew(count):
    fixed = count(HALVES, "--refits", 40, "--threshold", 0.5)[0].loc["West"]
    picked = count(HALVES, "--refits", 40)[0].loc["West"]
    for row, cut in ((fixed, 0.5), (picked, TRUTH.mean())):
        assert row.suitable_km2_lower < km2_of((cut <= TRUTH) * WEST) < row.suitable_km2_upper
    narrow, wide = (row.suitable_km2_upper - row.suitable_km2_lower for row in (fixed, picked))
    assert 1.3 * narrow < wide < picked.suitable_km2


def test_nothing_to_count_is_said_so(count):
    assert "No zone of" in count({"Far": shapely.box(100, 0, 101, 1)})[1]
    assert "No cell reaches" in count(HALVES, "--threshold", 1)[1]


def test_a_limit_to_dispersal_is_kept(result, count, tmp_path):
    wet, near = f"wet={result.parent / 'wet'}", tmp_path / "near"
    rangecast("project", result, "--scenario", wet, "--dispersal", "none", "--out", near)
    rows, said, _ = count(HALVES, "--scenarios", near, "--threshold", 0.8)
    assert (rows.gained_km2_wet.sum(), "what the species can reach" in said) == (0, True)


def test_names_stay_text_in_every_export(count):
    names = ["=1+1", "<b>x</b>", "<r>&</r>", "{=A1}", "007", 'Côte "d\'Or", 北']
    rows, said, out = count(dict.fromkeys(names, HALVES["West"]))
    assert list(rows.index) == ["'=1+1", *names[1:]]
    assert all(name in said for name in names)
    assert pyogrio.read_arrow(out / "zones.gpkg", "zones")[1]["zone"].to_pylist() == names
    with zipfile.ZipFile(out / "zones.xlsx") as book:
        sheets = [book.read(name) for name in book.namelist() if "worksheets/sheet" in name]
    first, *others = map(ElementTree.fromstring, sheets)
    assert not any(sheet.findall(".//{*}f") for sheet in (first, *others))
    assert ["".join(row[0].itertext()).strip() for row in first.findall(".//{*}row")][1:] == names


@pytest.mark.slow
def test_a_class_response_is_counted_by_class(tmp_path, quick, count):
    cells = np.random.default_rng(0).choice(TRUTH.size, 300, replace=False)
    kinds = np.array(["bog", "heath", "wood"])[np.digitize(LAYERS["bio6"].flat[cells], [-0.5, 0.5])]
    records, out = records_in(tmp_path / "r.csv", cells, habitat=kinds), tmp_path / "classes"
    layer = write_raster(tmp_path / "bio6.tif", LAYERS["bio6"])
    rangecast(
        "run",
        records,
        "--layers",
        layer,
        "--response",
        "habitat",
        "--response-type",
        "classes",
        "--spec",
        quick,
        "--out",
        out,
    )
    west = count(HALVES, of=out)[0].loc["West"].filter(like="class_")
    assert sorted(name.split("_")[2] for name in west.index) == ["bog", "heath", "wood"]
    mapped = read_raster(out / "classes.tif")
    assert list(west) == pytest.approx([km2_of((mapped == n) * WEST) for n in (1, 2, 3)], rel=1e-4)


@pytest.mark.slow
def test_counts_on_a_projected_grid_across_the_antimeridian(tmp_path, quick, count):
    random, to_degrees = np.random.default_rng(0), Transformer.from_crs(3832, 4326, always_xy=True)
    layer = write_raster(tmp_path / "bio6.tif", LAYERS["bio6"], 3.1e6, -1.6e6, 5000, "EPSG:3832")
    row, column = np.divmod(random.choice(TRUTH.size, 300, replace=False), 100)
    lon, lat = to_degrees.transform(3.1025e6 + 5000 * column, -1.6025e6 - 5000 * row)
    birds = random.poisson(np.exp(LAYERS["bio6"][row, column]))
    records, out = write_csv(tmp_path / "r.csv", lon=lon, lat=lat, count=birds), tmp_path / "counts"
    rangecast(
        "run",
        records,
        "--layers",
        layer,
        "--response-type",
        "counts",
        "--spec",
        quick,
        "--out",
        out,
    )
    across = shapely.Polygon([(179, -17), (-179, -17), (-179, -16), (179, -16)])
    shapes = {"Across": across, "All": shapely.box(170, -30, 190, 0)}
    rows = count(shapes, "--refits", 10, of=out)[0]
    assert rows.area_km2["Across"] == pytest.approx(geodesic_km2(shapely.box(0, -17, 2, -16)), 1e-3)
    summary = json.loads((out / "summary.json").read_text())
    assert rows.suitable_km2["All"] == pytest.approx(summary["range_km2"])


def test_a_bad_file_or_no_map_fails_before_the_fit(tmp_path, monkeypatch):
    monkeypatch.delattr("rangecast.workflow.pipeline.evaluate")
    records, layers = write_survey(tmp_path)
    zones, run = write_zones(tmp_path / "z.geojson", HALVES), ("run", "--out", tmp_path / "out")
    mapped = (*run, records, "--layers", layers[0], "--zones")
    assert "no polygons" in rangecast(*mapped, records, status=2).stderr
    assert "“unit”" in rangecast(*mapped, zones, "--zone-column", "unit", status=2).stderr
    table = write_csv(tmp_path / "t.csv", presence=[0, 1] * 30, rain=np.arange(60))
    assert (
        "need a map"
        in rangecast(*run, table, "--predictors", "rain", "--zones", zones, status=2).stderr
    )


def test_an_edited_table_is_not_overwritten(result):
    table, zones = result / "zones.csv", result.parent / "halves.geojson"
    rangecast("zones", result, zones)
    written = table.read_bytes()
    table.write_bytes(written + b"my remark")
    assert "in the way" in rangecast("zones", result, zones, status=2).stderr
    assert table.read_bytes().endswith(b"my remark")
    table.write_bytes(written)


def test_the_ranges_interval_is_that_of_the_uncertainty_analysis(result, count, tmp_path):
    row = count({"All": shapely.box(0, 30, 30, 60)}, "--refits", 10)[0].loc["All"]
    done = rangecast("uncertainty", result, "--refits", 10, "--threads", 1)
    assert (
        f"between {in_words(row.suitable_km2_lower)} and {in_words(row.suitable_km2_upper)}"
        in done.stdout
    )


def test_another_runs_projection_is_refused_though_its_threshold_is_the_same(result, tmp_path):
    other = shutil.copytree(result / "scenarios", tmp_path / "other")
    shutil.copyfile(other / "cold/suitability.tif", other / "present/suitability.tif")
    flags = "--scenarios", other, "--out", tmp_path / "out"
    done = rangecast("zones", result, result.parent / "halves.geojson", *flags, status=2)
    assert "no projection of this run" in done.stderr


def test_a_use_that_the_model_is_not_suitable_for_is_named(result, count, tmp_path):
    poor = shutil.copytree(result, tmp_path / "poor")
    summary = json.loads((poor / "summary.json").read_text())
    for one in summary["fitness"]["uses"]:
        one["verdict"] = "unsuitable" if one["use"] in ("surveys", "sites") else "caution"
    (poor / "summary.json").write_text(json.dumps(summary))
    said = count(HALVES, of=poor)[1]
    assert (said.count("not suitable for"), "not suitable for choosing sites" in said) == (1, True)


def test_a_later_projection_is_not_bundled_as_the_runs_own(result, tmp_path):
    def compared(folder):
        rangecast("bundle", folder, "--out", tmp_path / "b.zip")
        with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
            return any(
                "scenarios" in name for name in json.loads(bundle.read("bundle.json"))["originals"]
            )

    later = shutil.copytree(result, tmp_path / "later")
    assert compared(later)
    warm = f"cold={result.parent / 'wet'}"
    rangecast("project", later, "--scenario", warm, "--out", later / "scenarios", "--threads", 1)
    assert not compared(later)


def test_a_figure_says_that_an_analysis_is_of_an_earlier_run(result, tmp_path):
    old = shutil.copytree(result / "zones", tmp_path / "old")
    mark_outdated(old / "analysis.json")
    assert (
        "earlier run" in rangecast("figure", old, "--dpi", 72, "--out", tmp_path / "f.png").stderr
    )


def test_a_refit_without_the_scenarios_claims_no_change_for_forecasting(result):
    old = Result(result).summary
    new, tally = old.model_copy(update={"scenarios": []}, deep=True), Tally()
    old.fitness.uses[-1].verdict, new.fitness.uses[-1].verdict = "unsuitable", "caution"
    said = change_sentences(tally, old, new)
    assert ("not comparable" in said, "is now" in said) == (True, False)


def test_one_cut_is_refused_in_words(result):
    done = rangecast("zones", result, result.parent / "halves.geojson", "--cuts", 0.3, status=2)
    assert "Give two" in done.stderr


def test_an_analysis_in_the_results_own_folder_does_not_hide_its_maps(result, tmp_path):
    own = shutil.copytree(result, tmp_path / "own")
    rangecast("polygons", own, "--out", own)
    assert rangecast("figure", own).stdout.startswith("suitability")


def test_without_a_file_the_zones_are_countries(result, tmp_path):
    done = rangecast("zones", result, "--out", tmp_path / "out", "--threads", 1)
    rows = pd.read_csv(tmp_path / "out/zones.csv", index_col="zone")
    # Its official area. The outline is generalised.
    assert rows.area_km2["Slovenia"] == pytest.approx(20_271, rel=0.03)
    assert rows.remark["Italy"] == "partly off the map"
    assert "protected" not in done.stdout


def test_the_rims_of_edge_cells_are_no_patches(count):
    rimmed = count({"All": shapely.box(10.07, 40.07, 19.93, 49.93)})[2]
    assert (read_raster(rimmed / "protection.tif") == 2).any()
    said = (rimmed / "analysis.json").read_text()
    assert "Unprotected patch" not in said
    assert "The zones fill the map" in said
    assert "that is protected" not in said
    smaller = count({"Most": shapely.box(10.17, 40.17, 19.83, 49.83)})[2]
    assert "Unprotected patch" in (smaller / "analysis.json").read_text()


def test_small_reserves_in_every_cell_leave_patches(count):
    strips = [shapely.box(10.04 + step / 10, 40, 10.06 + step / 10, 50) for step in range(100)]
    said = (count({"Verges": shapely.MultiPolygon(strips)})[2] / "analysis.json").read_text()
    assert "1 zone: 20%. For protected areas" in said
    assert "Unprotected patch" in said
