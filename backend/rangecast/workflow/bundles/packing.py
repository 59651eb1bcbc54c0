"""Writing a bundle, once its inputs are known to be those that the run read."""

import json
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import rasterio.shutil
import shapely

from rangecast.errors import InputError, counted
from rangecast.geo.files import open_raster
from rangecast.geo.reading import Layer
from rangecast.intake.checksums import checksum
from rangecast.intake.formats.vectors import SHAPEFILE_COMPANIONS
from rangecast.intake.periods import variable_of
from rangecast.intake.places import NOWHERE, countries, find_place
from rangecast.intake.tables import Table
from rangecast.progress import SILENT, Progress
from rangecast.workflow.analyses.products import Attachment, Product
from rangecast.workflow.analyses.publishing import files_of
from rangecast.workflow.bundles import manifest as format_
from rangecast.workflow.bundles.manifest import BundledLayer, BundledTable, Manifest
from rangecast.workflow.projection.scenarios import Scenario
from rangecast.workflow.projection.settings import Projection
from rangecast.workflow.results import outputs
from rangecast.workflow.results.result import Result
from rangecast.workflow.spec import Spec

BUNDLE = "bundle.zip"
_COMPARED = ("suitability.tif", "range.tif", "applicability.tif", "expected.tif", "classes.tif")
_README = """\
This bundle holds all that one Rangecast run was made from. To make the run again:

    rangecast reproduce bundle.zip --out result

That checks every file, says which software versions differ, and says whether the map is the same.

bundle.json   every file with its SHA-256 checksum, the layers' names, and the versions
spec.json     every setting
tables/       the records, and any areas, background points or other sources
layers/       the predictors, and those of any scenarios
original/     the first run's summary and main maps, to compare with

The records say where the species was found.
{terms}
"""


@dataclass(frozen=True)
class TableFile:
    path: Path
    label: str
    sheet: str | None = None


@dataclass(frozen=True)
class Materials:
    """The files behind a result."""

    records: TableFile
    sources: Mapping[str, TableFile]
    """By the spec's names for them."""
    layers: Sequence[Layer]
    provinces: Callable[[], Table]
    scenarios: Sequence[Scenario] = ()
    projection: Projection = field(default_factory=Projection)
    projected: Path | None = None
    """The folder of the scenarios' maps."""


def _used_layers(result: Result, layers: Sequence[Layer]) -> list[Layer]:
    """With every time slice: they decide each other's periods, and one of them is mapped."""
    read = result.summary.provenance.sha256
    variables = {variable_of(one.name) for one in layers if f"layer {one.name}" in read}
    return [one for one in layers if variable_of(one.name) in variables]


def _originals(result: Result, given: Materials) -> dict[str, Path]:
    names = _COMPARED if result.summary.map else [outputs.SITES.name]
    found = {name: result.folder / name for name in names}
    for path in files_of(given.projected) if given.projected else []:
        if path.name in _COMPARED[:2]:
            found[f"{outputs.SCENARIOS}/{path.parent.name}/{path.name}"] = path
    return {name: path for name, path in found.items() if path.is_file()}


def bundle_bytes(result: Result, given: Materials) -> int:
    """About how large it would be. One that is too large is refused."""
    layers = [*_used_layers(result, given.layers), *(x for s in given.scenarios for x in s.layers)]
    paths = {one.path for one in (given.records, *given.sources.values())}
    paths |= {one.path for one in layers} | set(_originals(result, given).values())
    size = 2**20 + sum(path.stat().st_size for path in paths)
    if size > format_.MAX_BYTES or len(paths) > format_.MAX_FILES // 2:
        raise InputError(
            f"The bundle would hold {size / 1e9:,.0f} GB in {counted(len(paths), 'file')}, and the "
            f"limits are {format_.MAX_BYTES // 10**9} GB and {format_.MAX_FILES // 2:,} files. "
            "Crop the layers to the study's region, and run it again."
        )
    return size


def _require_unchanged(result: Result, given: Materials, digest: Callable[[Path], str]) -> None:
    now = {"records": [(given.records.label, given.records.path)]}
    for number, source in enumerate(result.spec.sources, 1):
        now[f"file {number}"] = [(given.sources[source].label, given.sources[source].path)]
    for layer in given.layers:
        now.setdefault(f"layer {layer.name}", []).append((layer.name, layer.path))
    for role, then in result.summary.provenance.sha256.items():
        if role not in now:
            name = role.removeprefix("layer ")
            raise InputError(f"The run read a layer “{name}”. Add it (--layers).")
        if all(digest(path) != then for _, path in now[role]):
            raise InputError(
                f"“{now[role][0][0]}” has changed since the run, so a bundle would not reproduce "
                "it. Restore the file, or run it again."
            )


class _Contents:
    """The files to pack, under plain names that say nothing of where they were."""

    def __init__(self, scratch: Path) -> None:
        self.scratch, self.files = scratch, dict[str, Path]()
        self._rasters: dict[Path, str] = {}
        self._stems: set[str] = set()

    def name(self, folder: str, label: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", label).strip("-")[:80] or "file"
        name, copy = f"{folder}/{stem}", 1
        while name.casefold() in self._stems:
            name = f"{folder}/{stem}-{(copy := copy + 1)}"
        self._stems.add(name.casefold())
        return name

    def text(self, name: str, content: str) -> None:
        self.files[name] = self.scratch / str(len(self.files))
        self.files[name].write_text(content, "utf-8")

    def table(self, table: TableFile) -> BundledTable:
        stem, end = self.name("tables", Path(table.label).stem), Path(table.label).suffix.lower()
        name = stem + (end if end in format_.TABLE_SUFFIXES else ".dat")
        self.files[name] = table.path
        for end in SHAPEFILE_COMPANIONS if name.endswith(".shp") else ():
            spellings = map(table.path.resolve().with_suffix, (end, end.upper()))
            if found := next(filter(Path.is_file, spellings), None):
                self.files[stem + end] = found
        return BundledTable(file=name, label=table.label, sheet=table.sheet)

    def layer(self, layer: Layer) -> BundledLayer:
        if layer.path not in self._rasters:
            with open_raster(layer.path) as file:
                label = layer.name if file.count == 1 else layer.path.stem
                self._rasters[layer.path] = name = f"{self.name('layers', label)}.tif"
                self.files[name] = layer.path
                # What other formats and side files say goes into one GeoTIFF.
                if file.driver != "GTiff" or len(file.files) > 1:
                    self.files[name] = self.scratch / f"{len(self.files)}.tif"
                    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True):
                        options = {"compress": "deflate", "zlevel": 1, "bigtiff": "if_safer"}
                        rasterio.shutil.copy(file, self.files[name], driver="GTiff", **options)
        own = {name: getattr(layer, name) for name in ("name", "band", "categorical", "tiled")}
        return BundledLayer(file=self._rasters[layer.path], **own)

    def provinces(self, spec: Spec, provinces: Callable[[], Table]) -> BundledTable | None:
        """Their outlines are downloaded, and the other installation may be offline."""
        places = {one.place for one in (spec.area.training, spec.area.map) if one.kind == "place"}
        features = []
        for place in sorted(one for one in places if one and countries().named(one) == NOWHERE):
            whole, outline = find_place(place, provinces)
            name, _, country = whole.rpartition(", ")
            names = {"name": name, "admin": country, "name_en": place.rpartition(",")[0] or place}
            geometry = shapely.geometry.mapping(outline)
            features.append({"type": "Feature", "properties": names, "geometry": geometry})
        if not features:
            return None
        file = f"{self.name('tables', 'provinces')}.geojson"
        self.text(file, json.dumps({"type": "FeatureCollection", "features": features}))
        return BundledTable(file=file, label="provinces")


def _with_sources(spec: Spec, names: Mapping[str | None, str]) -> Spec:
    document: dict[str, Any] = spec.model_dump(mode="json")
    records = document["records"]
    records["also"] = records["also"] and [names[one] for one in records["also"]]
    records["join"] = names.get(records["join"])
    for section in (document["sampling"], *document["area"].values()):
        section["source"] = names.get(section["source"])
    return Spec.model_validate(document)


def write_bundle(
    result: Result, given: Materials, target: Path, progress: Progress = SILENT
) -> Product:
    """The file appears only when whole. The product describes it."""
    total, digest = bundle_bytes(result, given), cache(checksum)
    progress.part(0, 0, "Checking the inputs")(0)
    _require_unchanged(result, given, digest)
    with TemporaryDirectory(dir=target.parent, prefix=".packing-") as scratch:
        contents, originals = _Contents(Path(scratch)), {}
        records = contents.table(given.records)
        sources = {name: contents.table(given.sources[name]) for name in result.spec.sources}
        spec = _with_sources(result.spec, {name: one.file for name, one in sources.items()})
        contents.text(outputs.SPEC.name, spec.model_dump_json(indent=2))
        contents.text(format_.README, _README.format(terms=format_.TERMS))
        contents.files[format_.ORIGINAL_SUMMARY] = result.folder / outputs.SUMMARY.name
        for name, path in _originals(result, given).items():
            originals[name] = contents.name("original", name[:-4]) + path.suffix
            contents.files[originals[name]] = path
        manifest = Manifest(
            format="rangecast bundle",
            version=1,
            versions=result.summary.provenance.versions,
            records=records,
            sources=list(sources.values()),
            provinces=contents.provinces(spec, given.provinces),
            layers=[contents.layer(one) for one in _used_layers(result, given.layers)],
            scenarios=[
                format_.BundledScenario(name=one.name, layers=list(map(contents.layer, one.layers)))
                for one in given.scenarios
            ],
            projection=given.projection,
            projected_afterwards=bool(given.scenarios) and not result.summary.scenarios,
            originals=originals,
            sha256={name: digest(path) for name, path in contents.files.items()},
        )
        contents.text(format_.MANIFEST, manifest.model_dump_json(indent=2))
        _zip(contents.files, draft := Path(scratch, BUNDLE), total, progress.part(0, 1, "Packing"))
        draft.replace(target)
    held = [
        counted(1 + len(sources), "table"),
        counted(len(manifest.layers), "layer"),
        *[counted(len(given.scenarios), "scenario")] * bool(given.scenarios),
    ]
    about = Attachment(
        file=target.name, media_type="application/zip", description="Inputs, settings and versions"
    )
    return Product(
        headline=f"The bundle holds {', '.join(held)} and every setting, in "
        f"{max(0.1, target.stat().st_size / 1e6):,.1f} MB.",
        notes=[format_.TERMS, "It holds the exact records."],
        attachments=[about],
    )


def _zip(files: Mapping[str, Path], target: Path, total: int, progress: Progress) -> None:
    done = 0
    with zipfile.ZipFile(target, "w") as archive:
        for name, path in sorted(files.items()):
            # A bare ZipInfo has a fixed date, so equal bundles are equal files.
            member = zipfile.ZipInfo(name)
            member.file_size, member.external_attr = path.stat().st_size, 0o644 << 16
            if not name.endswith((".tif", ".zip", ".gz")):
                member.compress_type = zipfile.ZIP_DEFLATED
            with path.open("rb") as source, archive.open(member, "w") as packed:
                while chunk := source.read(2**24):
                    done += packed.write(chunk)
                    progress(min(1, done / total))
