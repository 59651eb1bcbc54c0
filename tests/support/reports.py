"""Reading a report as a person would."""

import base64
import csv
import io
from html.parser import HTMLParser
from xml.etree import ElementTree


class Page(HTMLParser):
    """The text of each section, and every tag with its attributes."""

    def __init__(self, html):
        super().__init__()
        self.tags, self._pieces, self._section = [], {}, "head"
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "section":
            self._section = dict(attributes)["id"]
        if tag in ("td", "th", "dd", "dt", "strong"):
            self.handle_data(" ")

    def handle_data(self, data):
        self._pieces.setdefault(self._section, []).append(data)

    def __getitem__(self, section):
        return " ".join("".join(self._pieces[section]).split())

    def images(self, media_type):
        start = f"data:{media_type};base64,"
        found = (own["src"] for tag, own in self.tags if tag == "img")
        return [base64.b64decode(one[len(start) :]) for one in found if one.startswith(start)]

    @property
    def chart_labels(self):
        charts = map(ElementTree.fromstring, self.images("image/svg+xml"))
        return {text for chart in charts for text in chart.itertext()}


def odmap_rows(text):
    rows = csv.DictReader(io.StringIO(text, newline=""))
    return {(row["subsection"], row["element"]): row["Value"] for row in rows}
