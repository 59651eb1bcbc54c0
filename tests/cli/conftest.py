import json

import pytest

from tests.support.specs import QUICK


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    path = tmp_path_factory.mktemp("spec") / "quick.json"
    path.write_text(json.dumps(QUICK))
    return path
