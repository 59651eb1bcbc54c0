"""Signing in, tokens, administration, and what is kept about them."""

import json

import httpx
import pytest

from devtools.client import Client
from devtools.services import wait_until
from tests.support.people import PASSWORD, Person, add_member, invite, secret_of


def sign_in(deployment, name, password=PASSWORD, address="192.0.2.1"):
    body, headers = {"username": name, "password": password}, {"X-Forwarded-For": address}
    return httpx.post(f"{deployment.url}/api/v1/session", json=body, headers=headers)


def test_a_password_opens_a_guarded_cookie(deployment, user):
    response = sign_in(deployment, user.name.upper())
    assert response.json()["user"]["username"] == user.name
    assert {"HttpOnly", "SameSite=strict"} <= set(response.headers["set-cookie"].split("; "))


def test_a_wrong_password_and_an_unknown_name_look_alike(deployment, user):
    wrong, unknown = sign_in(deployment, user.name, "wrong"), sign_in(deployment, "nobody-here")
    assert (wrong.status_code, wrong.json()) == (401, unknown.json())


def test_guessing_is_throttled_without_locking_the_user_out(deployment, user):
    statuses = [sign_in(deployment, user.name, "guess", "192.0.2.7").status_code for _ in range(6)]
    assert statuses == [401] * 5 + [429]
    blocked = sign_in(deployment, user.name, address="192.0.2.7")
    assert (blocked.status_code, blocked.headers["retry-after"]) == (429, "900")
    assert sign_in(deployment, user.name, address="192.0.2.8").status_code == 200


def test_a_cookie_alone_changes_nothing(deployment, user):
    forged = Client(deployment.url, cookies=user.cookies)
    assert forged.get("/projects").status_code == 200
    assert forged.post("/projects", json={"name": "x"}).status_code == 403
    elsewhere = {"Origin": "https://elsewhere.example"}
    assert user.post("/projects", json={"name": "x"}, headers=elsewhere).status_code == 403
    assert user.ok("GET", "/projects")["total"] == 0


def test_another_host_name_is_refused(user):
    assert user.get("/projects", headers={"Host": "rebound.example"}).status_code == 400


def test_an_invitation_works_once_and_wants_a_real_password(deployment, admin):
    secret = secret_of(deployment.run("users", "invite", "A colleague").stdout.strip())

    def join(name, password=PASSWORD, secret=secret):
        body = {"secret": secret, "username": name, "password": password}
        return Client(deployment.url).post("/session/invitation", json=body)

    assert join("colleague", secret="rc_guess").status_code == 401
    assert join("colleague", "short").status_code == 422
    assert join(admin.name).status_code == 409
    assert join("colleague").json()["user"]["is_admin"] is False
    assert join("second").status_code == 401


def test_a_secret_serves_only_its_own_purpose(deployment, admin):
    invitation = secret_of(admin.ok("POST", "/admin/invitations", json={"name": "x"})["url"])
    assert Client(deployment.url, invitation).get("/projects").status_code == 401
    assert (
        Client(deployment.url).post("/session/link", json={"secret": invitation}).status_code == 401
    )


def test_tokens_expire_are_revoked_and_cannot_make_more(user):
    brief, lasting = user.with_token(days=1 / 86400), user.with_token()
    assert lasting.post("/account/tokens", json={"name": "child"}).status_code == 403
    wait_until(lambda: brief.get("/projects").status_code == 401, "the token to expire")
    newest = user.ok("GET", "/account/tokens")["items"][0]
    assert newest["last_used_at"] or lasting.get("/projects").is_success
    user.ok("DELETE", f"/account/tokens/{newest['id']}")
    assert lasting.get("/projects").status_code == 401


def test_no_secret_is_stored_or_logged(deployment, finished, tmp_path):
    owner, _, run = finished
    token = owner.ok("POST", "/account/tokens", json={"name": "kept"})["token"]
    link = owner.ok("POST", f"{run}/shares", json={"name": "kept"})["url"].rpartition("/")[2]
    Client(deployment.url, token).ok("GET", f"/shared/{link}/maps/range/value?lon=47.123&lat=-19")
    assert deployment.run("backup", tmp_path / "all.tar").returncode == 0
    stored = (tmp_path / "all.tar").read_bytes()
    assert b"$argon2id$" in stored
    for secret in (token, link, PASSWORD, owner.cookies["rangecast_session"]):
        assert secret.encode() not in stored
        assert secret not in deployment.log
    entries = [json.loads(line) for line in deployment.log.splitlines() if line.startswith("{")]
    assert any(entry.get("route") == "get_shared_value" for entry in entries)
    assert "lon=47.123" not in deployment.log


def test_changing_a_password_ends_other_sessions(deployment, user):
    other = Person(deployment.url, "/session", {"username": user.name, "password": PASSWORD})
    change = {"current": "not the password", "password": "another long phrase"}
    assert user.put("/account/password", json=change).status_code == 401
    user.adopt(user.ok("PUT", "/account/password", json=change | {"current": PASSWORD}))
    assert (other.get("/projects").status_code, user.get("/projects").status_code) == (401, 200)
    kept = Client(deployment.url, cookies=dict(user.cookies))
    user.ok("DELETE", "/session")
    assert kept.get("/projects").status_code == 401


def test_a_reset_closes_the_account_until_its_link_is_used(deployment, admin, user):
    token = user.with_token()
    link = admin.ok("POST", f"/admin/users/{user.id}/password-reset")["url"]
    assert [one.get("/projects").status_code for one in (user, token)] == [401, 401]
    assert sign_in(deployment, user.name).status_code == 401
    body = {"secret": secret_of(link), "password": "a new long phrase"}
    assert Person(deployment.url, "/session/reset", body).name == user.name
    assert Client(deployment.url).post("/session/reset", json=body).status_code == 401


def test_a_leavers_projects_pass_to_a_colleague(deployment, admin, user, example):
    project, heir = user.project(example[0]), invite(admin)
    assert admin.get(project).status_code == 404
    assert deployment.run("users", "set", user.name, "--disabled").returncode == 0
    assert user.get(project).status_code == 401
    assert sign_in(deployment, user.name).status_code == 401
    admin.ok("POST", f"/admin/users/{user.id}/transfer", json={"to": heir.name})
    assert heir.ok("GET", f"{project}/members")["items"] == [
        {"username": heir.name, "role": "owner"}
    ]
    assert heir.ok("GET", "/session")["user"]["used_bytes"] > example[0].stat().st_size


@pytest.mark.parametrize("change", [{"disabled": True}, {"is_admin": False}])
def test_the_last_administrator_stays(admin, change):
    assert admin.patch(f"/admin/users/{admin.id}", json=change).status_code == 409
    assert admin.ok("GET", "/session")["user"]["is_admin"]


def test_a_link_ends_when_revoked_or_when_its_maker_loses_the_project(deployment, admin, finished):
    owner, project, run = finished
    assert owner.delete(f"{project}/members/{owner.name}").status_code == 409
    partner = add_member(owner, project, invite(admin), "owner")
    first, second = (partner.ok("POST", f"{run}/shares", json={"name": n}) for n in "ab")
    tilejson = httpx.get(first["tilejson"]["range"]).json()
    assert tilejson["tiles"] == [first["xyz"]["range"]]
    tile = tilejson["tiles"][0].format(z=5, x=20, y=17)
    assert httpx.get(tile).content == owner.get(f"{run}/maps/range/tiles/5/20/17.png").content

    owner.ok("DELETE", f"{run}/shares/{first['id']}")
    assert httpx.get(tile).status_code == 404
    assert httpx.get(second["tilejson"]["range"]).status_code == 200
    owner.ok("DELETE", f"{project}/members/{partner.name}")
    assert httpx.get(second["tilejson"]["range"]).status_code == 404


def test_the_audit_log_tells_who_changed_shared_and_downloaded(admin, finished):
    owner, project, run = finished
    viewer = add_member(owner, project, invite(admin), "viewer")
    viewer.get(f"{run}/files/range.tif")
    link = owner.ok("POST", f"{run}/shares", json={"name": "Ranger"})
    httpx.get(link["tilejson"]["range"].replace("tilejson.json", "file"))
    events = owner.ok("GET", f"{project}/audit", params={"limit": 5})["items"]
    assert [(event["actor"], event["action"]) for event in reversed(events)] == [
        (owner.name, "member.set"),
        (viewer.name, "file.download"),
        (owner.name, "link.create"),
        ("link “Ranger”", "link.use"),
        ("link “Ranger”", "file.download"),
    ]
    assert events[0]["subject"] == "range.tif"


def test_probes_and_metrics(deployment, admin, finished):
    assert httpx.get(f"{deployment.url}/readyz").json() == {"status": "ok"}
    metrics = admin.with_token(read_only=True).get(f"{deployment.url}/metrics").text
    status = admin.ok("GET", "/admin/status")
    assert status["jobs"]["succeeded"] >= 1
    assert 'rangecast_requests_total{route="create_run",status="202"}' in metrics
    assert 'rangecast_jobs{status="succeeded"}' in metrics
