"""A page of a list costs the same however long the list is."""

from collections import Counter

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from devtools.client import Client
from devtools.crowding import LISTS, crowd
from rangecast.server.app import create_api
from rangecast.server.settings import ServerSettings
from rangecast.server.site import Site
from tests.support.specs import QUICK


def test_every_paged_list_is_crowded():
    ids = {"project": "/projects/{project_id}", "run": "/runs/{run_id}"}
    paged = {
        path.removeprefix("/api/v1")
        for path, methods in create_api().openapi()["paths"].items()
        if "/Page_" in str(methods.get("get", {}).get("responses"))
    }
    assert paged == {path.format(**ids) for path in LISTS}


@pytest.mark.slow
def test_no_list_asks_the_database_for_each_item_and_pages_reach_every_run(install, example):
    deployment = install().start()
    with Client(deployment.url, deployment.token()) as client:
        project = client.project(*example)
        client.wait(run := client.submit(project, QUICK | {"learner": "glm"}))
    deployment.stop()
    crowd(deployment, run, 30)

    app, statements = create_api(), Counter()
    app.state.site = site = Site(ServerSettings.model_validate(deployment.settings))
    local = TestClient(app, f"{deployment.url}/api/v1", headers=client.headers)

    @sa.event.listens_for(site.engine, "before_cursor_execute")
    def count(_connection, _cursor, statement, *_):
        statements[limit] += statement.startswith("SELECT")

    for path in LISTS:
        statements.clear()
        for limit in (1, 30):
            page = local.get(path.format(project=project, run=run), params={"limit": limit})
            assert len(page.json()["items"]) == limit, path
        assert statements[30] == statements[1] > 0, path

    pages = [local.get(f"{project}/runs?limit=7&offset={n}").json() for n in range(0, 31, 7)]
    assert len({one["id"] for page in pages for one in page["items"]}) == pages[0]["total"] == 31
    other = next(one["id"] for one in pages[0]["items"])
    analyses = (f"{project}/analyses?run={one}" for one in (run.removeprefix("/runs/"), other))
    assert [local.get(path).json()["total"] for path in analyses] == [30, 0]
    site.close()
