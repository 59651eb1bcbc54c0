import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from rangecast.workflow.analyses.products import MapClass, MapFile
from rangecast.workflow.gis.gis_styles import qml_of
from tests.support.commands import rangecast
from tests.support.polygons import read_polygons


@pytest.fixture(scope="module")
def result(tmp_path_factory, example, quick):
    out, layers = tmp_path_factory.mktemp("exported") / "result", example[1][0].parent
    inputs = example[0], "--layers", layers, "--scenario", f"$x^$={layers}"
    rangecast("run", *inputs, "--spec", quick, "--out", out, "--threads", 1)
    return out


def test_polygons_sum_to_the_range_at_any_threshold(result):
    summary = json.loads((result / "summary.json").read_text())
    rangecast("polygons", result)
    table = read_polygons(result / "polygons/range.gpkg")
    assert table["km2"].sum() == pytest.approx(summary["range_km2"], rel=1e-6)
    outside = table["km2"][table["extrapolated"]].sum() / table["km2"].sum()
    assert outside == pytest.approx(summary["extrapolated_share"], abs=1e-6)

    rangecast("polygons", result, "--threshold", 0.7)
    by_level = json.loads((result / "assessment.json").read_text())["thresholds"]["range_km2"]
    table = read_polygons(result / "polygons/range.geojson")
    assert table["km2"].sum() == pytest.approx(by_level[700], rel=1e-4)
    assert "no threshold" in rangecast("polygons", result, "--threshold", 2, status=2).stderr


def test_every_geotiff_has_a_style(result):
    rasters = list(result.rglob("*.tif"))
    assert any(path.parent.parent.name == "scenarios" for path in rasters)
    renderers = {
        path.name: ElementTree.parse(path.with_suffix(".qml")).find("pipe/rasterrenderer")
        for path in rasters
    }
    items = renderers["suitability.tif"].findall("rastershader/colorrampshader/item")
    ends = [(float(one.get("value")), one.get("color")) for one in (items[0], items[-1])]
    assert ends == [(0, "#440154"), (1, "#fde724")]
    entries = renderers["change.tif"].findall("colorPalette/paletteEntry")
    assert [one.get("label") for one in entries][1:] == ["Lost", "Stable", "Gained"]


def test_a_style_with_cuts_puts_a_cut_in_the_class_above_and_keeps_names_as_text():
    names = ["<b>x</b>", '=1+1 "&']
    classes = [MapClass(value=at, label=name, colour="#000000") for at, name in enumerate(names)]
    shown = MapFile(name="a", title="A", file="a.tif", bounds=None, classes=classes, cuts=[0.3])
    low, high = ElementTree.fromstring(qml_of(shown)).iter("item")
    assert [low.get("label"), high.get("label")] == names
    assert 0.2999999 < float(low.get("value")) < float(np.float32(0.3))
    assert high.get("value") == "inf"


def test_a_users_own_style_outlives_a_new_analysis(result, example, tmp_path):
    shutil.copytree(result / "scenarios", out := tmp_path / "futures")
    (own,) = out.glob("*/change.qml")
    own.write_text("<qgis/>")
    layers = example[1][0].parent
    rangecast("project", result, "--scenario", f"other={layers}", "--out", out, "--threads", 1)
    assert [path.name for path in own.parent.iterdir()] == ["change.qml"]
    assert own.read_text() == "<qgis/>"
    assert (out / "other/change.qml").exists()


def test_a_figure_joins_maps_of_a_result_and_of_its_scenarios(result, tmp_path):
    names = [line.split()[0] for line in rangecast("figure", result).stdout.splitlines()]
    change = next(name for name in names if name.endswith("-change"))
    maps = "--map", "range", "--map", change
    rangecast("figure", result, *maps, "--records", "--dpi", 72, "--out", tmp_path / "a.svg")
    texts = set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert {"(a) Range", "(b) $x^$: Change in range", "Presences", "Stable"} <= texts
    assert "Absences" not in texts


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "a.jpg"], ".png, .svg or .pdf"),
        (["--out", "a.png", "--map", "nothing"], "“suitability”"),
        (["--out", "a.png", "--map", "nowhere/range"], "is no result"),
        (["--out", "a.png", "--dpi", 5000], "600"),
        (["--out", "a.png", *["--map", "range"] * 13], "1 to 12"),
    ],
)
def test_a_figure_that_cannot_be_drawn_is_refused(result, flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert message in rangecast("figure", result, *flags, status=2).stderr
    assert not list(tmp_path.iterdir())
