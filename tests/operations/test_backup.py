import shutil

from devtools.client import Client
from tests.support.files import QUICK
from tests.support.people import PASSWORD, Person, add_member, invite, owner_of


def everything(client, project, run, link):
    """What a user could notice: records, lists, maps, tiles and predictions."""
    state = client.ok("GET", run)
    paths = [project, run, link, f"{project}/members", f"{run}/shares", f"{run}/sites"]
    paths += [f"{project}/datasets", f"{project}/layers?bbox=40,-30,55,-10"]
    paths += [f"/datasets/{state['dataset_id']}/{part}" for part in ("file", "points")]
    paths += [f"/layers/{layer}/file" for layer in state["layer_ids"]]
    paths += [f"{run}/files/{file['name']}" for file in state["files"]]
    paths += [f"{run}/maps/suitability/tiles/5/20/17.png"]
    seen = {path: client.get(path).raise_for_status().content for path in paths}
    row = {one["name"]: 1 for one in state["summary"]["predictors"]}
    for body in ({"points": [[48, -18]]}, {"rows": [row]}):
        seen[str(body)] = client.ok("POST", f"{run}/predictions", json=body)
    return seen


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
    link = owner.ok("POST", f"{run}/shares", json={"name": "Kept"})["url"].removeprefix(site.url)
    before = everything(owner, project, run, link)
    unfinished = owner.submit(
        project, {"preset": "brt", "tuning": {"search": "space_filling", "candidates": 3}}
    )
    owner.wait(unfinished, "running")

    for name, settings in (("lab", {"database_url": postgis.new_database()}), ("home", {})):
        archive = tmp_path / f"for-{name}.tar"
        assert site.run("backup", archive).returncode == 0
        assert archive.stat().st_mode & 0o077 == 0
        refused = site.run("restore", archive)
        assert (refused.returncode, "empty data folder" in refused.stderr) == (2, True)
        site.stop()
        shutil.rmtree(site.data_dir)

        site = install(name, silence_seconds=2, **settings)
        restored = site.run("restore", archive)
        assert restored.returncode == 0, restored.stderr
        client = Client(site.start().url, token)
        assert everything(client, project, run, link) == before
        assert client.wait(unfinished)["status"] == "succeeded"
        returning = Person(site.url, "/session", {"username": colleague.name, "password": PASSWORD})
        assert returning.ok("GET", project)["role"] == "editor"


def test_a_damaged_backup_changes_nothing(install, example, tmp_path):
    source, target = install("source"), install("target")
    assert "holds nothing" in source.run("backup", tmp_path / "good.tar").stderr
    assert source.run("layers", "add", example[1][0]).returncode == 0
    source.run("backup", tmp_path / "good.tar")
    content = bytearray((tmp_path / "good.tar").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "bad.tar").write_bytes(content)
    refused = target.run("restore", tmp_path / "bad.tar")
    assert (refused.returncode, "damaged" in refused.stderr) == (2, True)
    assert target.run("restore", tmp_path / "good.tar").returncode == 0
    assert target.run("layers", "list").stdout == source.run("layers", "list").stdout != ""
