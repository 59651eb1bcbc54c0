import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import barriers
from tests.support.reports import odmap_rows

pytestmark = [pytest.mark.xdist_group("decisions"), pytest.mark.slow]


def pages_of(page, paper):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper)))


def test_from_the_form_to_a_printed_report_whose_summary_is_one_page(owner, example):
    app, page = owner, owner.page
    app.start_project("Reported", [example[0], *example[1]])
    app.sees("presences and 5 predictors")
    app.choose_quick_model()
    app.press("Run")
    app.sees("km² is suitable")
    app.press("Expert reviews")
    page.get_by_role("combobox", name="Choosing sites").select_option("unsuitable")
    app.press("Record my review")
    app.sees("Expert review: not suitable")

    app.go("Report")
    app.press("Fill in the protocol")
    title = "<b>x</b> and a very long title " * 30
    app.fill("Study title", title)
    app.fill("Author names", "An author; " * 40)
    app.shoot("odmap-form")
    app.press("Save the answers")
    expect(page.get_by_role("dialog")).to_have_count(0)
    rows = odmap_rows(app.download("Download as CSV").read_text())
    assert rows["Authorship", "Study title"] == title.strip()

    app.press("Write the report")
    with page.context.expect_page() as opened:
        app.go("Open the report")
    app.shoot("report-step")
    app.press("Download it, or an earlier one")
    assert app.download("report.html").read_text().lstrip().startswith("<!doctype html>")
    report = opened.value
    expect(report.locator(".use", has_text="Choosing sites")).to_contain_text("review: not suit")
    expect(report.get_by_role("heading", level=1)).to_contain_text("<b>x</b>")
    # The served report is sandboxed, which would stop axe's timers.
    copy = page.context.new_page()
    copy.set_content(report.content())
    for scheme, width in (("light", 1360), ("dark", 420)):
        copy.emulate_media(color_scheme=scheme)
        copy.set_viewport_size({"width": width, "height": 900})
        assert barriers(copy) == []
    report.emulate_media(media="print")
    report.set_viewport_size({"width": 680, "height": 900})
    for outer, last in (("#summary", "footer"), (".overview", "figcaption")):
        whole, end = (report.locator(one).bounding_box() for one in (outer, f"{outer} {last}"))
        assert end["y"] + end["height"] <= whole["y"] + whole["height"] + 1
    assert report.locator("#summary img").bounding_box()["height"] > 250
    assert report.evaluate("[...document.images].every((one) => one.naturalWidth > 0)")
    assert report.evaluate("document.documentElement.scrollWidth") <= 680
    report.evaluate("document.querySelectorAll('body > :not(#summary)').forEach((e) => e.remove())")
    assert [pages_of(report, paper) for paper in ("A4", "Letter")] == [1, 1]
