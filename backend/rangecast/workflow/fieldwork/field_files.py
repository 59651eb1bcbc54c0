"""Proposed sites as a crew takes them: a sheet to fill in, GPX and KML."""

import html
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree as xml

import pandas as pd
import shapely

from rangecast import __version__
from rangecast.errors import listing
from rangecast.intake.export import CSV, GEOJSON, write_named_shapes, write_table
from rangecast.sdm.listing import Listing, Row
from rangecast.workflow.analyses.products import Attachment, Features, MapFile, Product
from rangecast.workflow.results import outputs
from rangecast.workflow.results.result import Result

FOUND = "found"
BLANKS = FOUND, "date", "notes"
SHEET, GPX, KML, POINTS = (f"survey_sites.{kind}" for kind in ("csv", "gpx", "kml", "geojson"))
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class Site:
    name: str
    longitude: float
    latitude: float
    prediction: float
    extrapolated: bool
    km_from_surveyed: float
    why: str


def about(result: Result) -> str:
    """What the map is the chance of finding."""
    quantity, species = result.portable.quantity, result.summary.species
    if quantity is None or quantity.event == "presence":
        return species or "the species"
    return f"{quantity.event} of “{quantity.column}”"


def _instructions(result: Result) -> str:
    quantity, what = result.portable.quantity, "1 if it was found and 0 if not"
    if quantity and quantity.classes:
        what = f"one of {listing(quantity.classes, 12)}"
    elif quantity:
        what = f"the value of “{quantity.column}”, 0 included"
        what += f", and fill in “{quantity.effort_column}”" * bool(quantity.effort_column)
    return f"Under “{FOUND}”, write {what}. Leave it blank for a site that nobody visited."


def _text(parent: xml.Element, **children: str) -> None:
    for tag, text in children.items():
        xml.SubElement(parent, tag).text = _NOT_XML.sub("", text)


def _save(root: xml.Element, path: Path) -> None:
    xml.indent(root)
    xml.ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _described(site: Site, output: str) -> str:
    warning = " This is an extrapolation." * site.extrapolated
    return f"{site.why} The {output} is {site.prediction:.2f}.{warning}"


def write_gpx(sites: Sequence[Site], title: str, output: str, path: Path) -> None:
    namespace, creator = "http://www.topografix.com/GPX/1/1", f"Rangecast {__version__}"
    root = xml.Element("gpx", xmlns=namespace, version="1.1", creator=creator)
    _text(xml.SubElement(root, "metadata"), name=title)
    for site in sites:
        point = xml.SubElement(root, "wpt", lat=f"{site.latitude:.6f}", lon=f"{site.longitude:.6f}")
        _text(point, name=site.name, desc=_described(site, output))
    _save(root, path)


def write_kml(sites: Sequence[Site], title: str, output: str, path: Path) -> None:
    root = xml.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    _text(document := xml.SubElement(root, "Document"), name=title)
    for site in sites:
        mark = xml.SubElement(document, "Placemark")
        # Viewers read a description as HTML.
        _text(mark, name=site.name, description=html.escape(_described(site, output), quote=False))
        _text(
            xml.SubElement(mark, "Point"), coordinates=f"{site.longitude:.6f},{site.latitude:.6f}"
        )
    _save(root, path)


def write_points(points: Sequence[tuple[str, float, float]], path: Path) -> Attachment:
    places = [shapely.Point(x, y) for _, x, y in points]
    write_named_shapes([name for name, _, _ in points], places, path)
    return Attachment(file=path.name, media_type=GEOJSON, description="For a GIS")


def copied_map(result: Result, folder: Path, prefix: str, title: str) -> MapFile:
    """The run's own map, to draw sites over."""
    for file in (outputs.SUITABILITY, outputs.APPLICABILITY):
        shutil.copyfile(result.folder / file.name, folder / f"{prefix}{file.name}")
    return MapFile(
        name=f"{prefix}suitability".replace("_", "-"),
        title=title,
        file=f"{prefix}{outputs.SUITABILITY.name}",
        bounds=result.summary.map.lonlat_bounds if result.summary.map else None,
        threshold=result.summary.threshold,
        applicability=f"{prefix}{outputs.APPLICABILITY.name}",
    )


def _write_sheet(sites: Sequence[Site], result: Result, path: Path) -> None:
    quantity, species = result.portable.quantity, result.summary.species
    blanks = [FOUND, quantity and quantity.effort_column, *BLANKS]
    rows = [
        {"site": one.name, "longitude": f"{one.longitude:.6f}", "latitude": f"{one.latitude:.6f}"}
        | dict.fromkeys(filter(None, blanks), "")
        | ({"species": species} if species else {})
        | {
            "prediction": f"{one.prediction:.4f}",
            "extrapolation": "yes" if one.extrapolated else "no",
            "km_from_surveyed": f"{one.km_from_surveyed:.2f}",
            "why": one.why,
        }
        for one in sites
    ]
    write_table(pd.DataFrame(rows), path)


def write_field_files(sites: Sequence[Site], result: Result, folder: Path) -> Product:
    """It lacks its headline and notes."""
    output, title = result.summary.output, f"Survey sites for {about(result)}"
    _write_sheet(sites, result, folder / SHEET)
    write_gpx(sites, title, output, folder / GPX)
    write_kml(sites, title, output, folder / KML)
    points = write_points([(s.name, s.longitude, s.latitude) for s in sites], folder / POINTS)
    rows: list[Row] = [
        {
            "Site": one.name,
            "Prediction": round(one.prediction, 2),
            "Extrapolation": "Yes" if one.extrapolated else "No",
            "Why": one.why,
            "Latitude, longitude": f"{one.latitude:.4f}, {one.longitude:.4f}",
        }
        for one in sites
    ]
    caption = f"In the order of choice: a crew short of time drops the last. Predictions: {output}."
    kml = "application/vnd.google-earth.kml+xml"
    return Product(
        headline="",
        maps=[copied_map(result, folder, "", output[0].upper() + output[1:])],
        tables=[Listing(id="sites", title="Sites", caption=caption, rows=rows)],
        attachments=[
            Attachment(
                file=SHEET, media_type=CSV, description=f"The field sheet. {_instructions(result)}"
            ),
            Attachment(file=GPX, media_type="application/gpx+xml", description="For a GPS"),
            Attachment(file=KML, media_type=kml, description="For Google Earth"),
            points,
        ],
        features=Features(file=POINTS, title="Survey sites", table="sites"),
    )
