"""The docs' commands run as they are written."""

import json
import re
import subprocess
import sys
from pathlib import Path

from devtools import reference
from tests.support.commands import token_of
from tests.support.files import read_raster

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_is_up_to_date():
    assert reference.PATH.read_text("utf-8") == reference.reference(), "Run `make docs`."


def test_the_guide_and_the_rest_example_give_the_same_map(install):
    site = install().start()
    variables = site.environment() | {"URL": site.url, "TOKEN": token_of(site)}
    variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
    for page in ("guide.md", "api.md"):
        script = re.search(r"```sh\n(.+?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]
        done = subprocess.run(
            ["sh", "-ec", script], cwd=site.folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    maps = [
        read_raster(site.folder / name)
        for name in ("result/suitability.tif", "again.tif", "suitability.tif")
    ]
    assert len({values.tobytes() for values in maps}) == 1
    assert 0 < json.loads(done.stdout.splitlines()[-1])["predictions"][0] < 1
