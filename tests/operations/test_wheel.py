import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from devtools.client import Client
from tests.support.commands import token_of

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_wheel_serves_the_app_outside_the_checkout(install, tmp_path):
    # A copy without the built app, which the build must therefore make itself.
    source = tmp_path / "source"
    unbuilt = shutil.ignore_patterns(".venv", ".git", ".*_cache", "node_modules", "static", "dist")
    shutil.copytree(ROOT, source, ignore=unbuilt)
    (source / "frontend/node_modules").symlink_to(ROOT / "frontend/node_modules")
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", tmp_path / "installed", source], check=True)
    shutil.rmtree(source)

    site, python = install(), ["env", f"PYTHONPATH={tmp_path / 'installed'}", sys.executable]
    where = subprocess.check_output([*python, "-c", "import rangecast; print(rangecast.__file__)"])
    assert where.decode().startswith(str(tmp_path))
    site.start_api(*python, str(tmp_path / "installed/bin/rangecast"), "serve")
    for page in ("/", "/projects/any/data", "/docs"):
        script = re.search(r'src="(/assets/.+?\.js)"', httpx.get(site.url + page).text)[1]
        assert "javascript" in httpx.get(site.url + script).headers["content-type"]
    client = Client(site.url, token_of(site))
    project = client.ok("POST", "/examples")["id"]
    (run,) = client.ok("GET", f"/projects/{project}/runs")["items"]
    assert client.wait(f"/runs/{run['id']}")["auc"] > 0.8
