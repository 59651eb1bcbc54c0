from uuid import uuid4

from tests.support.people import add_member, invite
from tests.support.reports import Page, odmap_rows
from tests.support.species import SURVEYED, write_survey
from tests.support.specs import QUICK


def test_a_report_holds_a_runs_answers_reviews_and_analyses_for_those_who_may_see(admin, tmp_path):
    owner = invite(admin, "author")
    project = owner.project(*write_survey(tmp_path, 300))
    run = owner.submit(project, QUICK | SURVEYED)
    summary = owner.wait(run)["summary"]
    novelty = owner.wait(owner.analyse(run, kind="novelty"))
    owner.ok("POST", f"{run}/reviews", json={"verdicts": {"range": "caution"}, "comment": "Thin."})

    def answer(**answers):
        return owner.patch(f"{run}/odmap", json={"answers": answers})

    before = owner.ok("GET", f"{run}/odmap")["open"]
    answer(o_authorship_1="<b>x</b>", o_authorship_3="a@example.org")
    after = answer(o_location_1="=1+1", o_authorship_3="").json()["open"]
    assert set(before) - set(after) == {"o_authorship_1", "o_location_1"}
    assert answer(nonsense="x").status_code == 422
    assert owner.post(f"{run}/reports", json={"analyses": [str(uuid4())]}).status_code == 422
    assert owner.get(f"/analyses/{novelty['id']}/report").status_code == 404

    owner.ok("PATCH", project, json={"sensitive": True})
    report = f"/analyses/{owner.ok('POST', f'{run}/reports', json={})['id']}"
    assert owner.wait(report)["result"]["notes"] == []
    shown = owner.get(f"{report}/report")
    assert shown.headers["Content-Security-Policy"].startswith("sandbox")
    assert shown.content == owner.get(f"{report}/file?name=report.html").content
    page = Page(shown.text)
    for text in ("Sensitive", "<b>x</b>", summary["headline"]):
        assert text in page["summary"]
    assert novelty["result"]["headline"] in page["analysis-1"]
    assert "Estimating range Use with caution Thin." in page["fitness"]
    csv = owner.get(f"{run}/odmap.csv")
    assert csv.content == owner.get(f"{report}/file?name=odmap.csv").content
    assert odmap_rows(csv.text)["Location", "Location"] == "'=1+1"

    viewer = add_member(owner, project, invite(admin, "viewer"), "viewer")
    paths = (
        f"{run}/odmap",
        f"{run}/odmap.csv",
        f"{report}/report",
        f"{report}/file?name=odmap.csv",
    )
    assert {viewer.get(path).status_code for path in paths} == {403}
    owner.ok("PATCH", project, json={"sensitive": False})
    assert {viewer.get(path).status_code for path in paths} == {200}
    assert viewer.post(f"{run}/reports", json={}).status_code == 403
    assert viewer.patch(f"{run}/odmap", json={"answers": {}}).status_code == 403
    assert owner.delete(run).status_code == 204
