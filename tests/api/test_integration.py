"""An integrated model, from uploads to tiles."""

import morecantile

from tests.support.sources import BRISK, CRS, write_world


def test_files_of_different_kinds_are_integrated(user, tmp_path):
    _, files, layers = write_world(tmp_path)
    project = user.project(files["sightings"], layers, crs=CRS)
    (first,) = user.ok("GET", f"{project}/datasets")["items"]
    others = [
        user.upload(f"{project}/datasets", files[name], crs=CRS).json()["id"]
        for name in ("survey", "counts")
    ]
    sources = [{"label": "Walkers", "bias_layers": ["access"]}]
    spec = BRISK | {
        "records": {"also": others},
        "integration": BRISK["integration"] | {"sources": sources},
    }
    preview = user.ok("POST", f"{project}/previews", json={"spec": spec, "dataset_id": first["id"]})
    assert preview["predictors"] == ["rain", "warmth"]
    assert [(one["settings"]["label"], one["settings"]["kind"]) for one in preview["sources"]] == [
        ("Walkers", "presence_only"),
        ("survey", "presence_absence"),
        ("counts", "counts"),
    ]

    run = user.submit(project, spec, dataset_id=first["id"])
    done = user.wait(run)
    assert done["error"] is None
    maps = {one["name"]: one for one in done["maps"]}
    assert {"suitability", "range", "expected", "field", "bias"} <= set(maps)
    assert [maps[f"suitability-{end}"]["interval"] for end in ("low", "mean", "high")] == [
        {"of": "Suitability", "end": end} for end in ("2.5%", "mean", "97.5%")
    ]
    for one in maps.values():
        west, south, east, north = one["bounds"]
        tile = morecantile.tms.get("WebMercatorQuad").tile(
            (west + east) / 2, (south + north) / 2, 8
        )
        png = user.get(f"{run}/maps/{one['name']}/tiles/8/{tile.x}/{tile.y}.png")
        assert (png.status_code, png.content[1:4]) == (200, b"PNG")
        assert len(png.content) > 600
    tables = {one["id"] for one in user.ok("GET", f"{run}/tables")}
    assert {"sources", "source_scores", "source_comparison", "effects", "hyperparameters"} <= tables
    assert "source_comparison" in {one["id"] for one in user.ok("GET", f"{run}/charts")}
