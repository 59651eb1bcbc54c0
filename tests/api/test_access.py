"""Every operation of the OpenAPI document, tried by everyone who should be refused.

A new route fails here until it is listed in LEAST_ROLE, which is written apart from the product's
own rules so that it can disagree with them.
"""

import io
import re
from types import SimpleNamespace
from uuid import uuid4

import httpx
import pandas as pd
import pytest

from devtools.client import Client
from rangecast.server.app import create_api
from rangecast.workflow.results.outputs import OUTPUTS, OutputFile
from tests.support.people import add_member, invite
from tests.support.specs import QUICK

DOCUMENT = create_api().openapi()
OPERATIONS = {
    operation["operationId"]: (method.upper(), path, operation)
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
}
_LISTED = {
    "anyone": """check_health check_readiness sign_in sign_in_by_link accept_invitation
        finish_reset""",
    "link": "get_shared download_shared get_shared_tile get_shared_tilejson get_shared_value",
    "user": """get_session list_tokens revoke_token list_usernames list_projects create_project
        create_example_project list_library get_spec_schema list_collections list_countries
        list_operations get_simulation_schema get_analysis_schema""",
    "session": "sign_out change_password create_token",
    "viewer": """get_project list_members list_datasets get_dataset list_layers get_layer list_runs
        get_run watch_run list_charts get_result_tile get_result_tilejson get_result_value
        download_result get_assessment get_cut compare_runs list_tables get_view download_view
        list_reviews list_batches get_batch download_batch_status draw_run_figure
        download_styled_result""",
    "viewer unless sensitive": """get_dataset_points download_dataset download_layer get_layer_tile
        get_layer_tilejson get_layer_value get_run_sites predict predict_for_table
        get_dataset_tile list_values list_imports get_import download_cut get_explanation
        get_surface get_why get_overlap list_models list_analyses get_analysis download_analysis
        get_analysis_tile get_analysis_tilejson get_analysis_value view_report get_odmap
        download_odmap draw_analysis_figure download_styled_analysis get_api_calls""",
    "editor": """upload_dataset update_dataset delete_dataset upload_layers update_layer
        delete_layer check_run create_run cancel_run delete_run upload_any_file preview_run
        download_excluded_rows explore_predictors match_species fetch_records offer fetch_layers
        derive_layers delete_import simulate_species evaluate_run analyse_run delete_analysis
        import_model project_model delete_model create_review delete_review count_in_zones
        create_batch cancel_batch delete_batch create_richness create_priorities
        propose_survey_sites add_survey_results create_report answer_odmap trace_polygons
        pack_bundle fit_spec create_answer outline_area""",
    "owner": """update_project delete_project restore_project erase_project set_member remove_member
        list_project_events list_shares create_share revoke_share""",
    "admin": """upload_to_library list_events list_users update_user reset_password transfer
        list_invitations invite revoke_invitation get_status list_jobs cancel_job get_metrics""",
}
LEAST_ROLE = {name: role for role, names in _LISTED.items() for name in names.split()}
READING_POSTS = {"predict", "predict_for_table"}
SAFE_FILES = {"summary.json", "assessment.json"} | {
    f"coarse_{name}.tif" for name in ("suitability", "range", "applicability")
}
PROJECT_ROLES = ("viewer", "viewer unless sensitive", "editor", "owner")


@pytest.fixture(scope="session")
def world(deployment, admin, example):
    owner = invite(admin, "keeper")
    project = owner.project(*example)
    run = owner.wait(owner.submit(project, QUICK))
    share = owner.ok("POST", f"/runs/{run['id']}/shares", json={"name": "Outsider"})
    outsider = invite(admin, "outsider")
    outsider.project(example[0])
    viewer = add_member(owner, project, invite(admin, "viewer"), "viewer")
    derived = {"operation": "slope", "layer": "elevation", "name": "steepness"}
    derivation = owner.ok("POST", f"{project}/derived-layers", json=derived)
    owner.wait(f"/imports/{derivation['id']}")
    analysis = owner.wait(owner.analyse(f"/runs/{run['id']}", kind="novelty", aggregate=4))
    model = {"file": owner.get(f"/runs/{run['id']}/files/model.zip").content}
    opinion = {"verdicts": {"sites": "caution"}, "comment": example[0].read_text()[:500]}
    report = owner.ok("POST", f"/runs/{run['id']}/reports", json={})
    owner.wait(f"/analyses/{report['id']}")
    pair = pd.read_csv(example[0]).assign(species=["common"] * 498 + ["rare"] * 2)
    files = {"file": ("pair.csv", pair.to_csv(index=False))}
    both = {"dataset_id": owner.ok("POST", f"{project}/datasets", files=files)["id"], "spec": QUICK}
    batch = owner.wait(f"/batches/{owner.ok('POST', f'{project}/batches', json=both)['id']}")
    values = {
        "batch_id": batch["id"],
        "report_id": report["id"],
        "review_id": owner.ok("POST", f"/runs/{run['id']}/reviews", json=opinion)["id"],
        "analysis_id": analysis["id"],
        "model_id": owner.ok("POST", f"{project}/models", files=model)["id"],
        "import_id": derivation["id"],
        "project_id": run["project_id"],
        "dataset_id": run["dataset_id"],
        "layer_id": run["layer_ids"][0],
        "run_id": run["id"],
        "share_id": share["id"],
        "secret": share["url"].rpartition("/")[2],
        "user_id": owner.id,
        "username": viewer.name,
        **dict.fromkeys(("token_id", "invitation_id", "job_id"), uuid4()),
        **{"z": 5, "x": 20, "y": 17, "format": "png", "kind": "grades"},
    }
    editor = add_member(owner, project, invite(admin, "editor"), "editor")
    return SimpleNamespace(
        url=deployment.url,
        project=project,
        run=f"/runs/{run['id']}",
        values=values,
        owner=owner,
        editor=editor,
        viewer=viewer,
        outsider=outsider,
    )


def call(world, client, name, **overrides):
    """Send the operation with real ids and the document's own example, so only access can fail."""
    method, path, operation = OPERATIONS[name]
    shown = "mess" if "/analyses/" in path else "range" if "/maps/" in path else "coarse_range.tif"
    values = world.values | {"name": shown} | overrides
    values |= {"analysis_id": values["report_id"]} if name == "view_report" else {}
    options = {"params": {"lon": 47.5, "lat": -19}} if path.endswith(("/value", "/why")) else {}
    options |= {"params": {"first": "rainfall", "second": "soil_ph"}} if "/surface" in path else {}
    options |= {"params": {"other": values["run_id"]}} if path.endswith("/overlap") else {}
    options |= {"params": {"column": "longitude"}} if path.endswith("/values") else {}
    options |= {"params": {"threshold": 0.4}} if "/cut" in path else {}
    options |= {"params": {"run_id": values["run_id"]}} if path.endswith("/comparison") else {}
    content = operation.get("requestBody", {}).get("content", {})
    if "multipart/form-data" in content:
        table = b"elevation,land_cover,rainfall,soil_ph,temperature\n900,1,2000,6,20\n"
        options["files"] = {"file": ("rows.csv", table)}
    elif content:
        body = content["application/json"]["schema"]
        schema = DOCUMENT["components"]["schemas"][body["$ref"].rpartition("/")[2]]
        options["json"] = (schema | body)["examples"][0]
    return client.request(method, world.url + path.format(**values), **options)


def statuses(world, client, *roles, **overrides):
    names = [name for name in OPERATIONS if LEAST_ROLE[name] in roles]
    return {name: call(world, client, name, **overrides).status_code for name in names}


def assert_all(found, *expected):
    assert found
    assert {name: status for name, status in found.items() if status not in expected} == {}


def test_every_operation_is_classified_and_documented():
    assert set(LEAST_ROLE) == set(OPERATIONS)
    for name, (_, _, operation) in OPERATIONS.items():
        assert operation["description"], name
        assert "application/problem+json" in operation["responses"]["default"]["content"]
        assert ("security" not in operation) == (LEAST_ROLE[name] in ("anyone", "link")), name
        for status, response in operation["responses"].items():
            typed = all(media["schema"] for media in response.get("content", {}).values())
            assert typed, (name, status)


def test_the_served_document_is_the_one_tested_here(deployment):
    assert httpx.get(f"{deployment.url}/openapi.json").json()["paths"] == DOCUMENT["paths"]


def test_a_stranger_gets_nothing(world):
    guarded = set(_LISTED) - {"anyone", "link"}
    for stranger in (Client(world.url), Client(world.url, world.values["secret"])):
        assert_all(statuses(world, stranger, *guarded), 401)
    assert_all(statuses(world, Client(world.url), "link", secret="rc_guess"), 404)
    assert_all(statuses(world, Client(world.url), "link"), 200)


def test_other_projects_do_not_exist_even_for_administrators(world, admin):
    for client in (world.outsider, admin):
        assert_all(statuses(world, client, *PROJECT_ROLES), 404)
    real, invented = world.outsider.get(world.run), world.outsider.get(f"/runs/{uuid4()}")
    assert real.json() == invented.json()
    assert_all(statuses(world, world.outsider, "admin"), 403)


def test_a_viewer_reads_and_changes_nothing(world):
    assert_all(statuses(world, world.viewer, "viewer", "viewer unless sensitive"), 200)
    assert_all(statuses(world, world.viewer, "editor", "owner", "admin"), 403)


def test_an_editor_does_not_manage(world):
    assert_all(statuses(world, world.editor, "owner", "admin"), 403)
    assert call(world, world.editor, "check_run").status_code != 403


def test_a_read_only_token_changes_nothing(world, admin):
    for holder, roles in ((world.owner, ("user", "session", *PROJECT_ROLES)), (admin, ("admin",))):
        for name, status in statuses(world, holder.with_token(read_only=True), *roles).items():
            reads = OPERATIONS[name][0] == "GET" or name in READING_POSTS
            assert (name, status) == (name, 200 if reads else 403)
    assert_all(statuses(world, world.owner.with_token(), "session"), 403)


@pytest.fixture
def sensitive(world):
    world.owner.ok("PATCH", world.project, json={"sensitive": True})
    yield
    world.owner.ok("PATCH", world.project, json={"sensitive": False})


def locations_in(text, example):
    """The records' coordinates that occur in a text, to four decimals."""
    records = pd.read_csv(example[0])[["longitude", "latitude"]].to_numpy().ravel()
    known = {f"{value:.4f}" for value in records if round(value, 2) != value}
    return known & set(re.findall(r"-?\d+\.\d{4}(?!\d)", text))


def everything_readable(world, client, *roles):
    names = [name for name in OPERATIONS if LEAST_ROLE[name] in roles]
    replies = [call(world, client, name) for name in names]
    replies += [client.get(f"{world.run}/files/{name}") for name in OUTPUTS]
    return " ".join(reply.content.decode("latin-1") for reply in replies)


def test_the_search_for_locations_finds_them_in_an_open_project(world, example):
    assert locations_in(everything_readable(world, world.viewer, "viewer"), example)
    assert locations_in(call(world, world.viewer, "get_dataset").text, example)


@pytest.mark.usefixtures("sensitive")
def test_a_sensitive_project_shows_viewers_and_links_no_locations(world, example):
    assert_all(statuses(world, world.viewer, "viewer"), 200)
    assert_all(statuses(world, world.viewer, "viewer unless sensitive"), 403)
    assert_all(statuses(world, world.editor, "viewer unless sensitive"), 200)
    given = {name for name in OUTPUTS if world.viewer.get(f"{world.run}/files/{name}").is_success}
    assert (
        given == SAFE_FILES == {file["name"] for file in world.viewer.ok("GET", world.run)["files"]}
    )
    for client, detailed in ((world.viewer, False), (world.editor, True)):
        tables = [one["id"] for one in client.ok("GET", f"{world.run}/tables")]
        maps = [client.get(f"{world.run}/maps/{n}/tilejson.json") for n in ("certainty", "faded")]
        maps.append(client.get(f"{world.run}/files/suitability.tif?masked=true"))
        assert {"coefficients" in tables, *(one.is_success for one in maps)} == {detailed}
    rows = {"rows": [{"rainfall": 1}]}
    assert world.viewer.post(f"{world.run}/predictions", json=rows).status_code == 403
    assert world.viewer.get(f"{world.project}/layers?bbox=0,0,1,1").status_code == 403

    seen = everything_readable(world, world.viewer, *PROJECT_ROLES, "link")
    assert not locations_in(seen, example)
    sites = pd.read_csv(io.BytesIO(world.editor.get(f"{world.run}/files/sites.csv").content))
    assert len(sites) > 400


def test_a_sensitive_projects_maps_are_coarse_on_every_route(world):
    def seen(client, maps):
        # Nine neighbouring cells, which lie in one coarse cell.
        places = [(47.815 + 0.03 * i, -17.955 - 0.03 * j) for i in range(3) for j in range(3)]
        values = {
            client.ok("GET", f"{maps}/suitability/value?lon={x}&lat={y}")["value"]
            for x, y in places
        }
        return len(values), client.get(f"{maps}/suitability/tiles/7/80/70.png").content

    link = f"/shared/{world.values['secret']}/maps"
    readers = [(world.viewer, f"{world.run}/maps"), (Client(world.url), link)]
    fine = seen(world.editor, f"{world.run}/maps")
    assert fine[0] > 1
    assert [seen(*reader) for reader in readers] == [fine, fine]
    world.owner.ok("PATCH", world.project, json={"sensitive": True})
    try:
        for distinct, tile in (seen(*reader) for reader in readers):
            assert (distinct, tile == fine[1]) == (1, False)
        coarse = world.viewer.get(f"{world.run}/files/coarse_suitability.tif").content
        assert Client(world.url).get(f"{link}/suitability/file").content == coarse
    finally:
        world.owner.ok("PATCH", world.project, json={"sensitive": False})


def test_an_output_is_withheld_until_it_is_declared_safe():
    assert not OutputFile("new.tif", "image/tiff", "A new kind of map").safe
