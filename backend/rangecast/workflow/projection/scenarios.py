"""Scenarios: named sets of layers, and what their names say."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rangecast.errors import InputError, listing
from rangecast.geo.reading import Layer
from rangecast.intake.formats.layer_files import SUFFIXES, layer_files, layers_in
from rangecast.intake.periods import Time, Timeline
from rangecast.spelling import name_key, tidy

MOST_SCENARIOS = 200
PRESENT = "present"
_LONGEST_FOLDER = 80
_PATHWAY = re.compile(
    r"(?<![a-z])(?:ssp[ _-]?([1-5])[_-]?(\d)\.?(\d)|rcp[ _-]?(\d)[._p]?(\d))(?!\d)", re.I
)
_PERIOD = re.compile(
    r"(?<![a-z\d])((?:19|2[0-3])\d\d)(?:[-–_]((?:19|2[0-3])\d\d))?s?(?![a-z\d])", re.I
)
# What WorldClim and CHELSA put in a file's name besides the scenario.
_PACKAGING = re.compile(
    r"wc\d[\d.]*|[\d.]+[ms]|bioc?|bioclim|chelsa|worldclim|cmip\d|v[\d.]*|[\d.]+|future", re.I
)


@dataclass(frozen=True)
class Scenario:
    name: str
    layers: Sequence[Layer]


@dataclass(frozen=True)
class Description:
    label: str
    climate_model: str | None = None
    pathway: str | None = None
    period: str | None = None
    mid_year: float | None = None


def describe(name: str) -> Description:
    """Without a pathway, nothing shows that the other words name a climate model."""
    rest = name = tidy(name)
    period = year = None
    if when := _PERIOD.search(rest):
        years = [int(one) for one in when.groups() if one]
        period, year = "–".join(map(str, years)), sum(years) / len(years)
        rest = rest.replace(when[0], " ", 1)
    if not (found := _PATHWAY.search(rest)):
        return Description(name, period=period, mid_year=year)
    pathway = f"SSP{found[1]}-{found[2]}.{found[3]}" if found[1] else f"RCP{found[4]}.{found[5]}"
    words = [word.strip("-") for word in re.split(r"[ _,]+", rest.replace(found[0], " ", 1))]
    model = " ".join(word for word in words if word and not _PACKAGING.fullmatch(word)) or None
    label = ", ".join(filter(None, (model, pathway, period)))
    return Description(label, model, pathway, period, year)


def by_time(scenarios: Sequence[Scenario]) -> list[Scenario]:
    """A scenario for each time that the layers have. Layers without one serve all."""
    split = []
    for one in scenarios:
        timeline = Timeline.of(one.layers, Time())
        times: dict[str, list[Layer]] = {}
        for name, slices in timeline.series.items():
            for layer in slices:
                time = layer.name.rpartition("@")[2]
                times.setdefault(time, []).append(replace(layer, name=name))
        split += [
            Scenario(one.name + f" {time}" * (len(times) > 1), [*timeline.fixed, *layers])
            for time, layers in times.items()
        ] or [one]
    return split


def folder_names(names: Sequence[str], taken: Sequence[str] = (PRESENT,)) -> list[str]:
    """Safe on any file system, and distinct on those that ignore case."""
    used, folders = {name.casefold() for name in taken} | {"analysis.json"}, []
    for name in names:
        plain = "".join(
            letter
            for letter in unicodedata.normalize("NFKD", name)
            if not unicodedata.combining(letter)
        )
        stem = re.sub(r"[^A-Za-z0-9_.-]+|\.{2,}", "-", plain)[:_LONGEST_FOLDER].strip(".-")
        folder = stem = stem or "scenario"
        copy = 1
        while folder.casefold() in used:
            copy += 1
            folder = f"{stem}-{copy}"
        used.add(folder.casefold())
        folders.append(folder)
    return folders


def require_usable_names(names: Sequence[str]) -> None:
    if len(names) > MOST_SCENARIOS:
        raise InputError(
            f"There are {len(names)} scenarios, and at most {MOST_SCENARIOS} can be projected at "
            "once. Give fewer (--scenario)."
        )
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(
            f"Several scenarios are named {listing(repeated)}. Give each its own name (--scenario)."
        )


def scenarios_from(texts: list[str]) -> list[Scenario]:
    """From `NAME=PATH` or `PATH`. Paths that share a NAME and no layer are one scenario."""
    scenarios: list[Scenario] = []
    for text in texts:
        name, _, place = ("", "", text) if "=" not in text or _exists(text) else text.partition("=")
        if not _exists(place):
            raise InputError(
                f"There is no file or folder “{place}”. Write NAME=PATH, or a PATH (--scenario)."
            )
        found, name = _scenarios_at(Path(place).expanduser()), tidy(name)
        for one in found:
            label = (name or one.name) if len(found) == 1 else f"{name} {one.name}".strip()
            twin = next((other for other in scenarios if name and other.name == label), None)
            if twin and not _keys(twin.layers) & _keys(one.layers):
                scenarios[scenarios.index(twin)] = Scenario(label, [*twin.layers, *one.layers])
            else:
                scenarios.append(Scenario(label, one.layers))
        require_usable_names([one.name for one in scenarios])
    return scenarios


def _exists(text: str) -> bool:
    try:
        return bool(text) and Path(text).expanduser().exists()
    except (OSError, RuntimeError):
        return False


def _keys(layers: Sequence[Layer]) -> set[str]:
    return {name_key(layer.name) for layer in layers}


def _scenarios_at(path: Path) -> list[Scenario]:
    if not path.is_dir():
        return [Scenario(path.stem, _layers_at(path))]
    visible = [one for one in sorted(path.iterdir()) if not one.name.startswith(".")]
    folders = [one for one in visible if one.is_dir()]
    if folders and not any(one.suffix.lower() in SUFFIXES for one in visible):
        return [Scenario(folder.name, _layers_at(folder)) for folder in folders]
    files = {file: layers_in(file) for file in layer_files([path])}
    layers = [layer for own in files.values() for layer in own]
    if len(_keys(layers)) == len(layers):
        alone = len(files) == 1 and len(layers) > 1
        return [Scenario(next(iter(files)).stem if alone else path.resolve().name, layers)]
    # The files repeat each other's bands. Single layers beside them, such as soil, serve all.
    shared = [own[0] for own in files.values() if len(own) == 1]
    several = [Scenario(file.stem, [*own, *shared]) for file, own in files.items() if len(own) > 1]
    return several or [Scenario(path.resolve().name, layers)]


def _layers_at(path: Path) -> list[Layer]:
    return [layer for file in layer_files([path]) for layer in layers_in(file)]
