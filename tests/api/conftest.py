"""Every API test runs on both deployments, with real workers."""

import pytest

from devtools.deployment import Deployment
from tests.support.people import invite, owner_of
from tests.support.species import FORMULA, SURVEYED, write_survey
from tests.support.specs import QUICK

DEPLOYMENTS = [
    pytest.param("embedded", marks=pytest.mark.xdist_group("embedded")),
    pytest.param("lab", marks=[pytest.mark.xdist_group("lab"), pytest.mark.slow]),
]


@pytest.fixture(scope="session", params=DEPLOYMENTS)
def deployment(request, tmp_path_factory, services):
    settings = {"log_format": "json", **services.settings}
    if request.param == "lab":
        settings["database_url"] = request.getfixturevalue("postgis").new_database()
        settings["broker_url"] = request.getfixturevalue("new_redis")().url()
    running = Deployment(tmp_path_factory.mktemp(request.param), **settings)
    try:
        yield running.start()
    finally:
        running.stop()


@pytest.fixture(scope="session")
def admin(deployment):
    return owner_of(deployment)


@pytest.fixture
def user(admin):
    return invite(admin)


@pytest.fixture(scope="session")
def finished(admin, example):
    """A user, their project with the example in it, and a run of it that has succeeded."""
    owner = invite(admin, "modeller")
    project = owner.project(*example)
    run = owner.submit(project, QUICK)
    assert owner.wait(run)["error"] is None
    return owner, project, run


@pytest.fixture(scope="session")
def surveyed(admin, tmp_path_factory):
    """The same for a survey, fitted by its true formula."""
    owner = invite(admin, "surveyor")
    project = owner.project(*write_survey(tmp_path_factory.mktemp("survey")))
    run = owner.submit(project, QUICK | SURVEYED | {"learner": {"name": "glm", "formula": FORMULA}})
    assert owner.wait(run)["error"] is None
    return owner, project, run
