import hashlib
import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pyogrio.raw
import pytest
import rasterio
import shapely
import xarray

from devtools.small_files import write_csv, write_raster
from rangecast.cli import options
from rangecast.intake.formats.table_files import read_table
from rangecast.workflow.bundles import manifest, opening
from tests.support.bundles import assert_reproduces, members, write_study
from tests.support.commands import rangecast
from tests.support.rasters import read_raster
from tests.support.sources import BRISK, CRS, write_world
from tests.workflow.conftest import write_slices


def bundled(tmp_path, *arguments):
    """Runs and bundles in `first`, which is then removed. Returns the bundle and the map."""
    result = tmp_path / "first/result"
    rangecast("run", *arguments, "--out", result, "--threads", 1)
    said = rangecast("bundle", result, "--out", tmp_path / "bundle.zip")
    assert "WorldClim" in said.stderr
    mapped = result / "suitability.tif"
    suitability = read_raster(mapped) if mapped.exists() else None
    shutil.rmtree(tmp_path / "first")
    return tmp_path / "bundle.zip", suitability


@pytest.fixture(scope="module")
def plain(tmp_path_factory, quick):
    folder = tmp_path_factory.mktemp("plain")
    files = write_study(folder / "first")
    return bundled(folder, files["records"], "--layers", files["layers"], "--spec", quick)


def changed(bundle, target, files=None, resign=True, **fields):
    """A copy with other files, or other fields in its manifest."""
    content = members(bundle) | (files or {})
    document = json.loads(content["bundle.json"]) | fields
    if resign:
        document["sha256"] |= {n: hashlib.sha256(content[n]).hexdigest() for n in files or {}}
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in (content | {"bundle.json": json.dumps(document)}).items():
            archive.writestr(name, data)
    return target


def test_a_plain_run_is_reproduced_and_can_be_worked_on_and_bundled_again(plain, tmp_path):
    bundle, suitability = plain
    assert b"WorldClim" in members(bundle)["README.txt"]
    assert_reproduces(bundle, tmp_path / "again", suitability, bundle.parent)
    moved = (tmp_path / "again").rename(tmp_path / "moved")
    assert json.loads((moved / "summary.json").read_text())["species"] == "<b>x</b> $x^$"
    assert json.loads(rangecast("why", moved, "--at", "12,48").stdout)
    rangecast("bundle", moved)
    assert members(moved / "bundle.zip").keys() == members(bundle).keys()


def test_an_area_background_and_a_scenario_come_along(tmp_path, quick, monkeypatch):
    files = write_study(tmp_path / "first")
    circle = shapely.to_wkb([shapely.Point(724_000, 5_320_000).buffer(120_000)])
    about = {"geometry_type": "Polygon", "crs": "EPSG:32632"}
    pyogrio.raw.write(tmp_path / "first/area.shp", circle, [np.array([1])], ["id"], **about)
    monkeypatch.chdir(tmp_path)
    bundle, suitability = bundled(
        tmp_path,
        *(files["records"], "--layers", files["layers"], "--spec", quick),
        *("--area", "first/area.shp", "--map-area", files["area"]),
        *("--background", files["background"], "--scenario", "warm=first/future"),
        *("--dispersal", "none"),
    )
    said = assert_reproduces(bundle, tmp_path / "again", suitability, tmp_path, "first/")
    assert "7 files compared" in said
    assert np.isnan(suitability).any()


@pytest.mark.slow
def test_an_integrated_run_with_a_bias_layer_is_reproduced(tmp_path):
    _, files, layers = write_world(tmp_path / "first")
    integration = BRISK["integration"] | {"sources": [{"bias_layers": ["access"]}]}
    (spec := tmp_path / "first/spec.json").write_text(
        json.dumps(BRISK | {"integration": integration})
    )
    arguments = *files.values(), "--layers", layers[0].parent, "--crs", CRS, "--spec", spec
    bundle, suitability = bundled(tmp_path, *arguments)
    assert_reproduces(bundle, tmp_path / "again", suitability, tmp_path)


@pytest.mark.slow
def test_layers_of_other_formats_and_their_side_files_become_geotiffs(tmp_path, quick):
    files = write_study(first := tmp_path / "first")
    rain, warmth = (read_raster(files["layers"] / f"{name}.tif") for name in ("rain", "warmth"))
    write_raster(first / "other/rain.asc", rain, driver="AAIGrid")
    axes = {"lat": 49.95 - np.arange(40) / 10, "lon": 10.05 + np.arange(40) / 10}
    xarray.Dataset({"warmth": (tuple(axes), warmth)}, axes).to_netcdf(
        first / "other/warmth.nc", engine="h5netcdf"
    )
    write_raster(first / "other/soil.tif", np.maximum(rain * warmth % 7, 1).astype(np.float32))
    no_data = '<PAMRasterBand band="1"><NoDataValue>1</NoDataValue></PAMRasterBand>'
    (first / "other/soil.tif.aux.xml").write_text(f"<PAMDataset>{no_data}</PAMDataset>")
    bias = write_raster(first / "effort.tif", rain + 5)
    arguments = files["records"], "--layers", first / "other", "--bias", bias, "--spec", quick
    bundle, suitability = bundled(tmp_path, *arguments)
    assert np.isnan(suitability).any()
    assert_reproduces(bundle, tmp_path / "again", suitability, tmp_path)


@pytest.mark.slow
def test_a_time_that_is_mapped_but_has_no_records_comes_along(tmp_path, quick):
    files = write_study(tmp_path / "first")
    pd.read_csv(files["records"]).assign(date="2019-02-10").to_csv(files["records"], index=False)
    months = read_raster(files["layers"] / "warmth.tif") + np.arange(5.0)[:, None, None]
    axes = 49.95 - np.arange(40) / 10, 10.05 + np.arange(40) / 10
    layers = write_slices(tmp_path / "first/warmth.nc", months, *axes)
    arguments = files["records"], "--layers", layers, "--time", "2019-05", "--spec", quick
    bundle, suitability = bundled(tmp_path, *arguments)
    assert_reproduces(bundle, tmp_path / "again", suitability, tmp_path)


@pytest.mark.slow
def test_a_province_needs_no_download_the_second_time(tmp_path, quick, monkeypatch):
    files = write_study(tmp_path / "first")
    provinces = json.loads(files["area"].read_text())
    provinces["features"][0]["properties"] = {
        "name": "Bayern",
        "name_en": "Bavaria",
        "admin": "Germany",
    }
    files["area"].write_text(json.dumps(provinces))
    with monkeypatch.context() as patched:
        patched.setattr(options, "provinces", lambda: read_table(files["area"]))
        inputs = files["records"], "--layers", files["layers"], "--map-area", "Bavaria, Germany"
        bundle, suitability = bundled(tmp_path, *inputs, "--spec", quick)
    assert np.isnan(suitability).any()
    assert_reproduces(bundle, tmp_path / "again", suitability, tmp_path)


@pytest.mark.slow
def test_a_run_without_a_map_is_compared_by_its_predictions(tmp_path, quick):
    (tmp_path / "first").mkdir()
    depth = np.random.default_rng(1).normal(size=(2, 120))
    table = write_csv(tmp_path / "first/t.csv", depth=depth[0], present=1 * (depth.sum(0) > 0))
    bundle, _ = bundled(tmp_path, table, "--learner", "glm", "--holdout", "random")
    said = rangecast("reproduce", bundle, "--out", tmp_path / "again", "--threads", 1).stdout
    assert "Its predictions are the same as the original" in said


@pytest.mark.slow
def test_moved_inputs_are_asked_for_and_changed_ones_refused(tmp_path, quick):
    files, result = write_study(tmp_path / "a"), tmp_path / "result"
    inputs = files["records"], "--layers", files["layers"], "--area", files["area"]
    rangecast("run", *inputs, "--spec", quick, "--out", result, "--threads", 1)
    moved = (tmp_path / "a").rename(tmp_path / "b")
    flags = []
    for flag, name in (
        ("--records", "=1+1.csv"),
        ("--file", "area.geojson"),
        ("--layers", "layers"),
    ):
        assert f"({flag})" in rangecast("bundle", result, *flags, status=2).stderr
        flags += [flag, moved / name]
    rangecast("bundle", result, *flags)
    in_the_way = rangecast("bundle", result, *flags, "--out", result / "model.zip", status=2)
    assert "in the way" in in_the_way.stderr
    pd.read_csv(moved / "=1+1.csv")[1:].to_csv(moved / "=1+1.csv", index=False)
    assert "has changed since the run" in rangecast("bundle", result, *flags, status=2).stderr


def test_another_map_and_other_versions_are_reported(plain, tmp_path):
    with rasterio.MemoryFile(members(plain[0])["original/suitability.tif"]) as file:
        values = file.open().read(1)
    values[20, 20:23] += 0.25
    other = {"original/suitability.tif": write_raster(tmp_path / "m.tif", values).read_bytes()}
    bundle = changed(plain[0], tmp_path / "b.zip", other, versions={"numpy": "1.0"})
    said = rangecast(
        "reproduce", bundle, "--out", tmp_path / "out", "--threads", 1, status=1
    ).stdout
    assert f"numpy was 1.0 and is {np.__version__}" in said
    assert "NOT the same" in said
    assert "suitability.tif differs in 3 of 1,600 cells, by up to 0.25" in said


def refusal(bundle, tmp_path):
    before = set(tmp_path.rglob("*"))
    said = rangecast("reproduce", bundle, "--out", tmp_path / "out", status=2).stderr
    assert set(tmp_path.rglob("*")) == before
    return said


@pytest.mark.parametrize(
    "name",
    [
        "../outside.csv",
        "tables/../../outside.csv",
        "layers/rain.tif.ovr",
        "tables/a.vrt",
        "{}/a.csv",
    ],
)
def test_a_bundle_cannot_name_other_files(plain, tmp_path, name):
    bundle = changed(plain[0], tmp_path / "b.zip", {name.format(tmp_path): b"x"})
    assert "a file that a bundle cannot hold" in refusal(bundle, tmp_path)


def test_a_bundle_cannot_have_a_file_outside_it_read(plain, tmp_path):
    files = write_study(tmp_path / "own")
    spec = json.loads(members(plain[0])["spec.json"])
    spec["area"]["training"] = {"kind": "file", "source": str(files["area"])}
    bundle = changed(plain[0], tmp_path / "b.zip", {"spec.json": json.dumps(spec).encode()})
    assert "which it lacks" in refusal(bundle, tmp_path)

    rain = files["layers"] / "rain.tif"
    with rasterio.open(rain, "r+") as file:
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(files["layers"] / "warmth.tif"))
    bundle = changed(plain[0], tmp_path / "b.zip", {"layers/rain.tif": rain.read_bytes()})
    assert "refers to another file" in refusal(bundle, tmp_path)


def test_damaged_foreign_newer_and_huge_bundles_are_refused(plain, tmp_path, monkeypatch):
    bundle, whole = tmp_path / "b.zip", plain[0].read_bytes()
    for content in (
        b"",
        b"lon,lat",
        whole[:-200],
        whole[300:],
        whole[:900] + bytes(99) + whole[999:],
    ):
        bundle.write_bytes(content)
        assert "damaged" in refusal(bundle, tmp_path)
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("model.json", "{}")
    assert "is no bundle" in refusal(bundle, tmp_path)
    changed(plain[0], bundle, {"layers/rain.tif": b"other"}, resign=False)
    assert "does not match its checksum" in refusal(bundle, tmp_path)
    assert "newer Rangecast" in refusal(changed(plain[0], bundle, version=2), tmp_path)
    monkeypatch.setattr(opening, "MAX_BYTES", manifest.MAX_BYTES // 10**7)
    assert "unpacks to over" in refusal(plain[0], tmp_path)


def test_reproducing_leaves_a_folder_with_files_alone(plain, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/summary.json").write_text("mine")
    assert "is not empty" in refusal(plain[0], tmp_path)
