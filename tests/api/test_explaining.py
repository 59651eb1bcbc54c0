"""Choosing a model, and asking a finished run why and how surely."""

import io
import json

import numpy as np
import pytest
from PIL import Image
from scipy.special import expit

from tests.support.rasters import fetch_raster
from tests.support.species import LAYERS, SURVEYED, TRUTH, place_of
from tests.support.specs import QUICK

# It lies within the layers.
TILE = "tiles/6/34/22"


def painted(client, url):
    tile = client.get(f"{client.server}{url}/{TILE}.png").raise_for_status()
    return np.asarray(Image.open(io.BytesIO(tile.content)).convert("RGBA")).astype(int)


def tile_values(client, url):
    return fetch_raster(client, f"{client.server}{url}/{TILE}.tif")


def at(cell):
    return dict(zip(("lon", "lat"), place_of(cell), strict=True))


def test_a_learners_tables_curves_and_surface_show_the_truth(surveyed):
    owner, _, run = surveyed
    tables = {one["id"]: one["rows"] for one in owner.ok("GET", f"{run}/tables")}
    assert [row["Estimate"] for row in tables["coefficients"]] == pytest.approx(
        [0.7, 2, -1.2], abs=0.3
    )
    explanation = owner.ok("GET", f"{run}/explanation")
    assert [one["predictor"] for one in explanation["curves"]] == ["bio6", "bio12"]
    assert len({chart["id"] for chart in explanation["charts"]}) == len(explanation["charts"]) > 4
    assert len(owner.ok("GET", f"{run}/surface?first=bio12&second=BIO6")["rows"]) == 15 * 15
    for query in ("first=bio6&second=bio6", "first=bio6&second=clay"):
        assert owner.get(f"{run}/surface?{query}").status_code == 422


def test_an_ensemble_has_a_leaderboard_and_overlaps_the_true_model(surveyed):
    owner, project, run = surveyed
    spec = SURVEYED | {"ensemble": {"members": ["gam", "naive_bayes"], "method": "weighted"}}
    other = owner.wait(owner.submit(project, spec | {"validation": QUICK["validation"]}))
    tables = {one["id"]: one["rows"] for one in owner.ok("GET", f"/runs/{other['id']}/tables")}
    assert len(tables["leaderboard"]) == 3
    maps = (
        fetch_raster(owner, f"{one}/files/suitability.tif") for one in (run, f"/runs/{other['id']}")
    )
    first, second = (values / values.sum() for values in maps)
    found = owner.ok("GET", f"{run}/overlap?other={other['id']}")
    assert found["schoener_d"] == pytest.approx(1 - np.abs(first - second).sum() / 2, abs=0.005)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"learner": "maxnet"}, "“maxent”"),
        ({"learner": {"name": "maxent", "multiplier": [4, 2]}}, "lower end first"),
        ({"learner": {"name": "glm", "formula": "bio6 + rain"}}, "“rain”"),
        ({"ensemble": {"members": ["glm"]}}, "at least two"),
        ({"tuning": {"search": "bayes"}}, "tunes nothing"),
        ({"selection": {"method": "forward", "forced": ["rain"]}}, "“rain”"),
    ],
)
def test_a_model_that_cannot_be_built_is_refused_before_any_job(surveyed, spec, message):
    owner, project, _ = surveyed
    response = owner.post(f"{project}/runs", json={"spec": SURVEYED | spec})
    assert (response.status_code, message in response.text) == (422, True), response.text


def test_a_click_adds_up_to_the_map(surveyed):
    owner, _, run = surveyed
    why = owner.ok("GET", f"{run}/why", params=at(TRUTH.argmax()))
    assert (
        why["prediction"]
        == fetch_raster(owner, f"{run}/files/suitability.tif").flat[TRUTH.argmax()]
    )
    total = why["base"] + sum(one["effect"] for one in why["contributions"])
    assert expit(total) == pytest.approx(why["prediction"], abs=1e-5)
    assert "winters are mild" in why["sentence"]
    assert owner.get(f"{run}/why?lon=0&lat=0").status_code == 422


def test_tiles_hatch_fade_and_class_the_right_pixels(surveyed):
    owner, _, run = surveyed
    state = owner.ok("GET", run)
    maps = {one["name"]: one for one in state["maps"]}
    prediction, hatching = (
        tile_values(owner, maps["suitability"]["url"]),
        maps["range"]["hatching_url"],
    )
    outside, lines = tile_values(owner, hatching) == 0, painted(owner, hatching)[..., 3] > 0
    assert lines[outside].mean() == pytest.approx(0.25, abs=0.05)
    assert not lines[~outside].any()

    code = np.digitize(prediction, np.float32(state["summary"]["certainty"]["cuts"]))
    entries = maps["certainty"]["legend"]["entries"]
    colours = np.array([list(bytes.fromhex(one["colour"][1:])) for one in entries])
    assert len(np.unique(code)) == 3
    np.testing.assert_array_equal(painted(owner, maps["certainty"]["url"])[..., :3], colours[code])
    assert (
        painted(owner, maps["faded"]["url"]) != painted(owner, maps["suitability"]["url"])
    ).any()

    inside = fetch_raster(owner, f"{run}/files/applicability.tif") == 1
    masked = fetch_raster(owner, f"{run}/files/suitability.tif?masked=true")
    np.testing.assert_array_equal(np.isnan(masked), ~inside)
    assert owner.get(f"{run}/files/summary.json?masked=true").status_code == 422


@pytest.mark.parametrize("kind", ["shapley", "novelty"])
def test_an_analysis_serves_each_map_as_tiles_values_and_files(surveyed, kind):
    owner, project, run = surveyed
    state = owner.wait(analysis := owner.analyse(run, kind=kind))
    assert state["error"] is None
    listed = owner.ok("GET", f"{project}/analyses?of={state['run_id']}")["items"]
    assert listed[0]["id"] == state["id"]
    result, cell = state["result"], LAYERS["bio6"].argmax()
    files = {one["name"]: owner.server + one["url"] for one in result["files"]}
    assert json.loads(owner.get(files["analysis.json"]).content)["headline"] == result["headline"]
    outside = fetch_raster(owner, f"{run}/files/applicability.tif") == 0
    for shown in result["maps"]:
        values = fetch_raster(owner, files[shown["file"]])
        clicked = owner.ok("GET", f"{owner.server}{shown['url']}/value", params=at(cell))
        assert clicked["value"] == values.flat[cell]
        assert (painted(owner, shown["url"])[..., 3] == 255).all()
        masked = fetch_raster(owner, f"{files[shown['file']]}&masked=true")
        nothing = 255 if values.dtype == "uint8" else np.nan
        np.testing.assert_array_equal(masked, np.where(outside, nothing, values))
    assert painted(owner, result["maps"][0]["hatching_url"])[..., 3].any()
    for missing in ("file?name=../summary.json", "file?name=range.tif", "maps/range/tilejson.json"):
        assert owner.get(f"{analysis}/{missing}").status_code == 404


def test_refits_give_a_click_its_interval_and_fade_the_map(surveyed):
    owner, _, run = surveyed
    assert (
        owner.post(f"{run}/analyses", json={"kind": "uncertainty", "refits": 3}).status_code == 422
    )
    analysis = owner.analyse(run, kind="uncertainty", refits=10)
    state = owner.wait(analysis)
    assert state["error"] is None
    interval = owner.ok("GET", f"{run}/why", params=at(4321))["interval"]
    limits = [
        fetch_raster(owner, f"{analysis}/file?name={n}.tif").flat[4321] for n in ("lower", "upper")
    ]
    assert [interval["low"], interval["high"]] == limits

    maps = {one["name"]: one["url"] for one in state["result"]["maps"]}
    doubt = tile_values(owner, maps["standard-deviation"])
    plain = painted(owner, f"/api/v1{run}/maps/suitability")
    paler = (painted(owner, maps["faded"]) - plain)[..., :3].mean(axis=2)
    assert paler[doubt > 0.025].mean() > 10 > np.abs(paler[doubt < 0.01]).max()
    owner.ok("DELETE", analysis)
    assert owner.ok("GET", f"{run}/why", params=at(4321))["interval"] is None
