"""Flags that several commands share, and how they change a spec."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rangecast.errors import InputError

if TYPE_CHECKING:
    from rangecast.geo.reading import Layer
    from rangecast.intake.tables import Table
    from rangecast.workflow.preparing.areas import Geography

RECORDS, CLEANING, AREAS, MODEL = "Records", "Cleaning", "Areas and sampling", "Model"
AREA_HELP = "A file of polygons, a country or province, W,S,E,N, buffer:KM, hull:KM or layers."


def flag(metavar: str, help: str, panel: str | None = None, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel=panel)


Layers = Annotated[
    list[Path] | None,
    flag("PATH", "A raster, a table of grid points, a zip or a folder. Repeatable."),
]
Threads = Annotated[int | None, Option(min=1, max=256, help="By default, one per core.")]
Species = Annotated[str | None, flag("NAME", "A name in the file, or a column.", RECORDS)]
Response = Annotated[
    str | None, flag("C", "The column with zeros; `none` if every row is a presence.", RECORDS)
]
Crs = Annotated[str | None, flag("CRS", "Of the coordinates, such as EPSG:7845.", RECORDS, "--crs")]
XColumn = Annotated[str | None, flag("C", "The column of longitude or x.", RECORDS)]
YColumn = Annotated[str | None, flag("C", "The column of latitude or y.", RECORDS)]
SheetName = Annotated[
    str | None, flag("NAME", "The sheet, layer or zipped file, if there are several.", RECORDS)
]
Mask = Annotated[str | None, flag("RULE", 'Only cells where it holds: "water < 50".', AREAS)]
TrustUnits = Annotated[
    bool, Option("--trust-units", help="Go on although a layer seems to be in other units.")
]
Aggregate = Annotated[int | None, flag("N", "Merge N × N cells into one.", AREAS)]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def names(listed: str | None) -> list[str] | None:
    return None if listed is None else [name.strip() for name in listed.split(",") if name.strip()]


def area(text: str | None) -> dict[str, Any] | None:
    """What `--area` takes: a file, `w,s,e,n`, `buffer:KM`, `hull`, `layers` or a place's name."""
    if not text:
        return None
    if Path(text).is_file() or re.search(r"[/\\]|\.(gpkg|shp|zip|(geo)?json|parquet)$", text, re.I):
        return {"kind": "file", "source": text}
    if found := re.fullmatch(r"(buffer|hull)(?::([\d.]+) ?(?:km)?)?", text):
        return {"kind": found[1], "km": found[2]}
    if text in ("auto", "layers", "training"):
        return {"kind": text}
    if re.fullmatch(r"[-+\d., ]+", text):
        return {"kind": "box", "box": text.replace(" ", "").split(",")}
    return {"kind": "place", "place": text}


def filter_of(text: str) -> dict[str, Any]:
    if not (found := re.fullmatch(r"(.+?) *(!=|>=|<=|=) *(.*)", text)):
        raise InputError(
            f"“{text}” is no filter. Write COLUMN=A,B, COLUMN!=A, COLUMN>=N or COLUMN<=N."
        )
    column, test, value = found.groups()
    if test in ("=", "!="):
        return {"column": column, "one_of" if test == "=" else "none_of": value.split(",")}
    return {"column": column, "at_least" if test == ">=" else "at_most": value}


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    if clash := {path.resolve() for path in outputs} & {path.resolve() for path in inputs if path}:
        raise InputError(f"The output would overwrite the input “{clash.pop()}”. Change --out.")


def provinces() -> "Table":
    from rangecast.intake.services import layers
    from rangecast.intake.services.settings import ServiceSettings

    return layers.provinces(ServiceSettings.load())


def without_records() -> "Geography":
    from rangecast.intake.inspection import table_at
    from rangecast.workflow.preparing.areas import Geography

    return Geography(table_at, provinces)


def threshold(text: str) -> dict[str, Any]:
    rule, _, value = ("fixed", "", text) if text[0] in "0123456789." else text.partition(":")
    return {"rule": rule, "value": value or None}


def background(own: str | None, group: str | None, bias: str | None) -> dict[str, Any]:
    asked = given(
        own=own and {"source": own},
        target_group=group and {"source": None if group == "others" else group},
        bias=bias and {"bias_layer": bias},
    )
    if len(asked) > 1:
        raise InputError("Give only one of --background, --target-group and --bias.")
    cleared = {"source": None, "bias_layer": None}
    return next(({**cleared, "method": method, **more} for method, more in asked.items()), {})


def one_layer(path: Path) -> "Layer":
    from rangecast.intake.formats.layer_files import open_layers

    if len(layers := open_layers([path])) > 1:
        raise InputError(f"“{path}” holds {len(layers)} layers. Give a file with one.")
    return layers[0]
