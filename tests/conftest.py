import os
import shutil

import pytest
from hypothesis import settings

from devtools.outside_data import outside_data
from devtools.services import Postgis, Redis, postgis_programs
from rangecast.intake.example import write_example
from tests.support.services import MockServices

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything, so a skip there means that something went unchecked."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped under CI: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def shared():
    folder = outside_data()
    if not (folder / "data").is_dir():
        pytest.skip("Set RANGECAST_TEST_DATA to the folder that holds data/ and reference/.")
    return folder


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The simulated species' records, and its layers."""
    return write_example(tmp_path_factory.mktemp("example"))


@pytest.fixture(scope="session")
def services():
    """Stand-ins for every outside service. No test reaches a real one."""
    with MockServices(outside_data() / "data") as mock:
        yield mock


@pytest.fixture(autouse=True, scope="session")
def _offline():
    os.environ["RANGECAST_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def postgis():
    if postgis_programs() is None:
        pytest.skip(
            "PostGIS is missing: apt-get install postgresql-15-postgis-3, or brew's postgis."
        )
    server = Postgis().start()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def new_redis():
    if not shutil.which("redis-server"):
        pytest.skip("Redis is missing: apt-get install redis-server, or brew install redis.")
    servers = []

    def start(*arguments):
        servers.append(Redis().start(*arguments))
        return servers[-1]

    yield start
    for server in servers:
        server.remove()
