import json
import os
import re

import pytest
from playwright.sync_api import expect

from devtools.client import Client
from rangecast.workflow.spec import in_brief, read_spec
from tests.support.commands import token_of
from tests.support.pages import DOCS, run_program
from tests.support.rasters import read_raster
from tests.support.specs import QUICK

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.slow]


def load(app, spec):
    expect(app.page.get_by_role("button", name="Load a spec")).to_be_enabled()
    app.page.get_by_label("Spec file").set_input_files(spec)


def test_a_run_is_cloned_changed_compared_and_copied(owner, site, example, tmp_path):
    app, page = owner, owner.page
    app.start_project("Cloned", [example[0], *example[1]])
    app.sees("presences and 5 predictors")
    app.go("Model")
    for text, answer in (
        ("learner: glm", "is not JSON"),
        ('{"predictors": {"use": ["snow"]}}', "snow"),
        (json.dumps(QUICK), "Loaded spec.json"),
    ):
        (tmp_path / "spec.json").write_text(text)
        load(app, tmp_path / "spec.json")
        app.sees(answer)
    expect(page.get_by_role("combobox", name="Model", exact=True)).to_have_value("GLM")
    app.shoot("spec-loaded")
    app.press("Run")
    app.sees("km² is suitable")

    app.go("Clone")
    app.choose("Model", "BIOCLIM", exact=True)
    app.press("Run")
    app.sees("km² is suitable")
    app.go("Compare")
    differences = page.get_by_role("table").filter(has_text="What differs")
    expect(differences.get_by_role("cell")).to_have_text(["Model", "BIOCLIM", "GLM"])
    expect(page.get_by_text("other folds", exact=True)).to_have_count(0)
    app.shoot("what-differs")

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    app.press("Copy as API call")
    app.sees("curl --silent")
    app.shoot("api-call")
    app.press("Copy")
    copied = page.evaluate("navigator.clipboard.readText()")
    run_program("sh", copied, tmp_path, os.environ | {"TOKEN": token_of(site)})
    run = re.search("run=([^&]+)", page.url)[1]
    own = page.request.get(f"{site.url}/api/v1/runs/{run}/files/suitability.tif")
    (tmp_path / "own.tif").write_bytes(own.body())
    maps = {read_raster(tmp_path / name).tobytes() for name in ("suitability.tif", "own.tif")}
    assert len(maps) == 1


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[name], value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize(
    ("records", "others", "specs"),
    [
        ("australia/species.csv", "layers/*.tif", ["boosted-trees", "hexagons-balanced"]),
        ("lacerta/occurrences.csv", "present/bio0[156].tif present/bio1[35].tif", ["naive-bayes"]),
        ("uk_birds/atlas_2008.csv", "bioclim_current.tif", ["glm"]),
        ("setophaga/bba.csv", "covariates.tif bbs.csv", ["integrated"]),
    ],
)
def test_each_worked_study_starts_from_its_spec(owner, site, shared, records, others, specs):
    app, page, records = owner, owner.page, shared / "data" / records
    others = [file for pattern in others.split() for file in records.parent.glob(pattern)]
    with Client(site.url, token_of(site)) as client:
        project = client.project(records, [one for one in others if one.suffix == ".tif"])
        for table in (one for one in others if one.suffix == ".csv"):
            client.upload(f"{project}/datasets", table).raise_for_status()
    page.goto(f"{site.url}{project}/data")
    if specs == ["integrated"]:
        app.choose("File of records", "bba.csv")
        app.choose("Use together with", "bbs.csv")
        page.keyboard.press("Escape")
        app.sees("will be integrated")
    for name in specs:
        file = DOCS / "studies" / f"{name}.json"
        app.go("Model")
        load(app, file)
        app.sees(f"Loaded {file.name}")
        app.sees("of memory")
        app.shoot(f"study-{name}")
        with page.expect_response(re.compile(f"{project}/runs$")) as started:
            app.press("Run")
        spec = started.value.json()["spec"]
        assert holds(spec, in_brief(read_spec(file))), spec
        page.wait_for_url("**/predict?*")
