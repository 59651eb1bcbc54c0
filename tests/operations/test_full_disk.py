"""A real, small file system that fills up."""

import errno
import subprocess
from contextlib import suppress

import numpy as np
import pytest

from devtools.client import Client
from devtools.services import wait_until
from devtools.small_files import write_raster
from rangecast.geo.cog import cog_writer
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.layers import align
from tests.support.commands import token_of
from tests.support.rasters import read_raster
from tests.support.specs import QUICK


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "small").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a small file system takes root on Linux.")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, leave=0):
    with (disk / "filler").open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(2**16))
    with (disk / "filler").open("r+b") as file:
        file.truncate((disk / "filler").stat().st_size - leave)


def test_a_map_is_whole_or_absent_wherever_the_disk_runs_out(disk, tmp_path):
    values = np.random.default_rng(0).random((600, 600), "float32")
    stack, _ = align(
        open_layers([write_raster(tmp_path / "in.tif", values, cell=0.01, tiled=True)])
    )
    outcomes = set()
    for room in range(100_000, 7_000_000, 230_000):
        fill(disk, room)
        try:
            with cog_writer(disk / "map.tif", stack, "map") as write:
                for patch in stack.scan(lambda patch: patch):
                    write(patch.window, patch.values["in"])
        except OSError as error:
            outcomes.add(error.errno)
            assert [path.name for path in disk.iterdir()] == ["filler"]
        else:
            outcomes.add("written")
            np.testing.assert_array_equal(read_raster(disk / "map.tif"), values)
            (disk / "map.tif").unlink()
    assert outcomes == {errno.ENOSPC, "written"}


@pytest.mark.slow
def test_a_full_disk_fails_clearly_and_passes(disk, install, postgis, new_redis, example):
    services = {"database_url": postgis.new_database(), "broker_url": new_redis().url()}
    site = install(data_dir=disk / "data", **services).start()
    client = Client(site.url, token_of(site))
    project = client.project(*example)
    run = client.submit(
        project,
        {
            "preset": "brt",
            "tuning": {"candidates": 10},
            "validation": {"holdout": "nested", "test_folds": 2},
        },
    )
    wait_until(lambda: client.ok("GET", run)["progress"] > 0, "the job to be underway")
    fill(disk)

    failed = client.wait(run)
    assert (failed["status"], failed["files"]) == ("failed", [])
    assert "disk is full" in failed["error"]
    for refused in (
        client.post(f"{project}/runs", json={}),
        client.upload(f"{project}/datasets", example[0]),
    ):
        assert refused.status_code == 507
    assert client.get(f"{site.url}/readyz").status_code == 503
    (disk / "filler").unlink()
    assert client.wait(client.submit(project, QUICK))["status"] == "succeeded"
