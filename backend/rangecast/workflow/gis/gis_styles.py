"""QGIS styles in the app's colours. QGIS applies NAME.qml by itself when it opens NAME.tif."""

import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from rangecast.workflow.analyses.products import APPLICABILITY_CLASSES, MapClass, MapFile
from rangecast.workflow.results import outputs
from rangecast.workflow.results.map_colours import ramp_stops

MEDIA_TYPE = "application/x-qgis-layer-settings"
# QGIS drops the comment when a user saves a style of their own, which is then left alone.
_HEAD = (
    "<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>\n<!-- Written by Rangecast -->\n"
)
_NOT_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
# For the files that the app shows only as part of another map.
_UNLISTED: dict[str, dict[str, object]] = {
    outputs.APPLICABILITY.name: {"classes": APPLICABILITY_CLASSES},
    outputs.SPREAD.name: {"palette": "magma_r", "high": 0.1},
    outputs.COARSE_SUITABILITY.name: {},
    outputs.COARSE_RANGE.name: {"palette": "ylgn"},
    outputs.COARSE_APPLICABILITY.name: {"palette": "cividis"},
}


def styles_of_files(maps: Iterable[MapFile], files: Iterable[str]) -> dict[str, MapFile]:
    """For each GeoTIFF among `files`, the first map that is drawn from it."""
    first = {one.file: one for one in reversed(list(maps))}

    def plain(file: str) -> MapFile:
        named = {"name": "plain", "title": file, "file": file, "bounds": None}
        return MapFile.model_validate(named | _UNLISTED[Path(file).name])

    known = (file for file in files if file in first or Path(file).name in _UNLISTED)
    return {file: first.get(file) or plain(file) for file in known}


def qml_of(map: MapFile) -> bytes:
    def add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
        written = {name: _NOT_XML.sub(" ", str(value)) for name, value in attributes.items()}
        return ElementTree.SubElement(parent, tag, written)

    root = ElementTree.Element("qgis", version="3.22.0", styleCategories="Symbology")
    renderer = add(add(root, "pipe"), "rasterrenderer", band=1, alphaBand=-1, opacity=1)
    if map.classes and not map.cuts:
        renderer.set("type", "paletted")
        parent, tag, entries = add(renderer, "colorPalette"), "paletteEntry", map.classes
    else:
        low, high = map.low, map.high if map.high > map.low else map.low + 1
        renderer.attrib |= {
            "type": "singlebandpseudocolor",
            "classificationMin": str(low),
            "classificationMax": str(high),
        }
        parent = add(
            add(renderer, "rastershader"),
            "colorrampshader",
            colorRampType="DISCRETE" if map.cuts else "INTERPOLATED",
            classificationMode=2,
            clip=0,
            minimumValue=low,
            maximumValue=high,
        )
        tag, entries = "item", _steps(map) if map.cuts else _ramp(map.palette, low, high)
    for one in entries:
        add(parent, tag, value=one.value, color=one.colour, alpha=255, label=one.label)
    ElementTree.indent(root)
    return f"{_HEAD}{ElementTree.tostring(root, 'unicode')}\n".encode()


def _ramp(palette: str, low: float, high: float) -> list[MapClass]:
    colours = ramp_stops(palette)
    return [
        MapClass(value=value, label=f"{value:.4g}", colour=f"#{bytes(colour).hex()}")
        for value, colour in zip(np.linspace(low, high, len(colours)), colours, strict=True)
    ]


def _steps(map: MapFile) -> list[MapClass]:
    """QGIS gives each class its upper limit, inclusive; a cut belongs to the class above."""
    below = np.nextafter(np.array(map.cuts, np.float32), np.float32(-np.inf))
    limits = [*below.tolist(), np.inf]
    by_value = {one.value: one for one in map.classes}
    return [
        by_value[level].model_copy(update={"value": limit})
        for level, limit in enumerate(limits)
        if level in by_value
    ]


def style_beside(raster: Path) -> Path:
    return raster.with_suffix(".qml")


def remove_style(raster: Path) -> None:
    if (path := style_beside(raster)).is_file():
        with path.open("rb") as file:
            ours = file.read(len(_HEAD)) == _HEAD.encode()
        if ours:
            path.unlink()


def write_styles(folder: Path, styles: Mapping[str, MapFile]) -> None:
    for file, map in styles.items():
        remove_style(folder / file)
        if not (path := style_beside(folder / file)).exists() and not path.is_symlink():
            path.write_bytes(qml_of(map))


def zip_with_styles(folder: Path, styles: Mapping[str, MapFile], target: Path) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for file, map in styles.items():
            archive.write(folder / file, file)
            archive.writestr(style_beside(Path(file)).as_posix(), qml_of(map))
