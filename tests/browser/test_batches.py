import json

import pytest
import shapely
from playwright.sync_api import expect

from tests.support.atlas import RARE, widened, write_atlas

pytestmark = [pytest.mark.xdist_group("decisions"), pytest.mark.slow]


def test_from_an_atlas_to_richness_and_priorities(owner, tmp_path):
    app, page = owner, owner.page
    records, layers = write_atlas(tmp_path)
    records = widened(records, ["Avis calida", "Avis frigida", "Parus major", RARE])
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": box.__geo_interface__}
        for name, box in (
            ("<b>x</b>", shapely.box(11, 47, 13, 49)),
            ("Fen", shapely.box(15, 42, 18, 44)),
        )
    ]
    parks = tmp_path / "parks.geojson"
    parks.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    app.start_project("Atlas", [records, *layers])
    app.sees("bio12")
    app.choose_quick_model()
    app.go("Many species")
    app.sees("modelled on 2 layers")
    with page.expect_response(lambda reply: reply.request.method == "PATCH"):
        page.get_by_label("looked for and not found").check()
    app.shoot("batch-new")
    app.press("Run 4 species")
    app.sees("3 of 4 species modelled, 1 failed.")
    expect(page.get_by_role("region", name="Why some failed")).to_contain_text("2 usable")
    app.press("Parus major")
    app.shoot("batch-status")

    app.open_tab("Richness")
    page.get_by_label("Upload: Zones").set_input_files(parks)
    app.sees("Column that names the zones")
    app.press("Map richness")
    app.sees("Of 3 species, a cell suits")
    expect(page.get_by_role("region", name="Watch list")).to_contain_text("<b>x</b>")
    app.shoot("batch-richness")

    app.open_tab("Priorities")
    app.choose("Locked in", "parks.geojson")
    app.press("Solver")
    app.fill("Most units", "400")
    app.shoot("batch-priorities-form")
    app.press("Find priorities")
    app.sees("30% of the range of each of 3 species")
    app.shoot("batch-priorities")

    app.open_tab("Species")
    app.go("Open the result of Parus major")
    app.sees("km² is suitable")
