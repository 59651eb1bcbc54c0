import shutil

import pytest

from devtools.client import Client
from tests.support.commands import rangecast
from tests.support.people import PASSWORD, Person, add_member, invite, owner_of
from tests.support.specs import QUICK


def everything(client, project, run, link):
    """What a user could notice: records, lists, maps, tiles and predictions."""
    state = client.ok("GET", run)
    paths = [project, run, link, f"{project}/members", f"{run}/shares", f"{run}/sites"]
    paths += [f"{run}/reviews", f"{run}/odmap.csv"]
    paths += [f"{project}/datasets", f"{project}/layers?bbox=40,-30,55,-10"]
    paths += [f"/datasets/{state['dataset_id']}/{part}" for part in ("file", "points")]
    paths += [f"/layers/{layer}/file" for layer in state["layer_ids"]]
    paths += [f"{run}/files/{file['name']}" for file in state["files"]]
    paths += [f"{run}/maps/suitability/tiles/5/20/17.png"]
    (listed,) = client.ok("GET", f"{project}/analyses")["items"]
    files = client.ok("GET", analysis := f"/analyses/{listed['id']}")["result"]["files"]
    assert "same/change.tif" in [file["name"] for file in files]
    paths += [analysis, f"{project}/models", *(f"{analysis}/file?name={f['name']}" for f in files)]
    seen = {path: client.get(path).raise_for_status().content for path in paths}
    row = {one["name"]: 1 for one in state["summary"]["predictors"]}
    for body in ({"points": [[48, -18]]}, {"rows": [row]}):
        seen[str(body)] = client.ok("POST", f"{run}/predictions", json=body)
    return seen


@pytest.mark.slow
def test_backup_wipe_and_restore_from_sqlite_to_postgis_and_back(
    install, postgis, example, tmp_path
):
    site = install("personal").start()
    owner = owner_of(site)
    token = owner.ok("POST", "/account/tokens", json={"name": "kept"})["token"]
    project = owner.project(example[0], example[1][:3])
    colleague = add_member(owner, project, invite(owner), "editor")
    run = owner.submit(project, QUICK)
    owner.wait(run)
    owner.upload(f"{project}/layers", example[1][0], scenario="same").raise_for_status()
    owner.wait(owner.analyse(run, kind="projection", hold_missing=True))
    owner.ok(
        "POST", f"{project}/models", files={"file": owner.get(f"{run}/files/model.zip").content}
    )
    owner.ok("POST", f"{run}/reviews", json={"verdicts": {"sites": "caution"}})
    owner.ok("PATCH", f"{run}/odmap", json={"answers": {"o_authorship_1": "Frogs"}})
    link = owner.ok("POST", f"{run}/shares", json={"name": "Kept"})["url"].removeprefix(site.url)
    before = everything(owner, project, run, link)
    unfinished = owner.submit(project, {"preset": "brt", "tuning": {"candidates": 10}})
    owner.wait(unfinished, "running")

    for name, settings in (("lab", {"database_url": postgis.new_database()}), ("home", {})):
        archive = tmp_path / f"for-{name}.tar"
        rangecast("backup", archive, site=site)
        assert archive.stat().st_mode & 0o077 == 0
        assert "empty data folder" in rangecast("restore", archive, site=site, status=2).stderr
        site.stop()
        shutil.rmtree(site.data_dir)

        site = install(name, silence_seconds=2, **settings)
        rangecast("restore", archive, site=site)
        client = Client(site.start().url, token)
        assert everything(client, project, run, link) == before
        assert client.wait(unfinished)["status"] == "succeeded"
        returning = Person(site.url, "/session", {"username": colleague.name, "password": PASSWORD})
        assert returning.ok("GET", project)["role"] == "editor"


def test_a_damaged_backup_changes_nothing(install, example, tmp_path):
    source, target = install("source"), install("target")
    assert (
        "holds nothing" in rangecast("backup", tmp_path / "good.tar", site=source, status=2).stderr
    )
    rangecast("layers", "add", example[1][0], site=source)
    rangecast("backup", tmp_path / "good.tar", site=source)
    content = bytearray((tmp_path / "good.tar").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "bad.tar").write_bytes(content)
    assert "damaged" in rangecast("restore", tmp_path / "bad.tar", site=target, status=2).stderr
    rangecast("restore", tmp_path / "good.tar", site=target)
    first, second = (rangecast("layers", "list", site=one).stdout for one in (source, target))
    assert first == second != ""
