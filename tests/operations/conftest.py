import pytest

from devtools.deployment import Deployment


@pytest.fixture
def install(tmp_path):
    """Make installations that are stopped when the test ends."""
    made = []

    def make(name="site", **settings):
        made.append(Deployment(tmp_path / name, **settings))
        return made[-1]

    yield make
    for deployment in made:
        deployment.stop()
