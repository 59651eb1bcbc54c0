"""Commands that take a result elsewhere: figures, polygons and bundles."""

import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from rangecast.cli import options
from rangecast.cli.display import progress_bar, show_notes
from rangecast.cli.explaining import Folder, OwnLayers
from rangecast.cli.options import flag, given
from rangecast.cli.origins import UNPACKED, Origins, materials_of
from rangecast.errors import InputError
from rangecast.parallel import usable_cores

if TYPE_CHECKING:
    from rangecast.workflow.analyses.products import MapFile, Product


def _maps_in(folder: Path) -> tuple[list["MapFile"], "Product | None"]:
    """Of an analysis, with its product, or else of a result."""
    from rangecast.workflow.analyses.products import Product
    from rangecast.workflow.results.documents import read_summary
    from rangecast.workflow.results.outputs import OUTPUTS, SUMMARY
    from rangecast.workflow.results.result_maps import result_maps

    # An analysis may have been written into the result's own folder.
    if not (folder / SUMMARY.name).is_file() and (product := Product.found_in(folder)):
        return product.maps, product
    files = [file for name, file in OUTPUTS.items() if (folder / name).is_file()]
    return result_maps(read_summary(folder), files), None


def after_run(result: Path) -> None:
    from rangecast.workflow.gis.gis_styles import styles_of_files, write_styles
    from rangecast.workflow.results.outputs import OUTPUTS

    files = [name for name in OUTPUTS if (result / name).is_file()]
    write_styles(result, styles_of_files(_maps_in(result)[0], files))


def figure(
    result: Annotated[Path, Argument(help="The folder of a result, or of an analysis.")],
    out: Annotated[
        Path | None, flag("FILE", "A .png, .svg or .pdf. Without it, list the maps.")
    ] = None,
    maps: Annotated[
        list[str] | None,
        flag("[FOLDER/]NAME", "Such as range or scenarios/NAME. Repeat for panels.", None, "--map"),
    ] = None,
    title: Annotated[str | None, flag("TEXT", "Above the figure.")] = None,
    records: Annotated[bool, Option("--records", help="Show the records.")] = False,
    zones: Annotated[Path | None, flag("FILE", "Polygons to outline.")] = None,
    hatching: Annotated[bool, Option(help="Hatch extrapolated cells.")] = True,
    width: Annotated[float | None, flag("MM", "By default 170.")] = None,
    dpi: Annotated[int | None, flag("N", "By default 300.")] = None,
    columns: Annotated[int | None, flag("N", "Of panels.")] = None,
) -> None:
    """Draw maps for print, with a legend, a scale bar and a graticule."""
    from rangecast.intake.formats.table_files import read_table
    from rangecast.sdm.options import validated
    from rangecast.workflow.printing import settings
    from rangecast.workflow.printing.figures import MEDIA_TYPES, Panel, draw_figure
    from rangecast.workflow.results.documents import read_summary
    from rangecast.workflow.results.outputs import SITES, SUMMARY

    if out is None:
        _list_maps(result)
        return
    if (form := out.suffix.lower()[1:]) not in MEDIA_TYPES:
        raise InputError(f"“{out.name}” names no kind of figure. End it in .png, .svg or .pdf.")
    flags = given(title=title, width_mm=width, dpi=dpi, columns=columns, hatching=hatching)
    asked = validated(settings.FigureSettings, flags | {"format": form})
    sheet, panels, products = asked.sheet(), [], {}
    for name in maps or [""]:
        folder = result / Path(name).parent
        listed, products[folder] = _maps_in(folder)
        panels.append(Panel(folder, settings.map_named(listed, Path(name).name or None)))
    run = result if (result / SUMMARY.name).exists() else result.resolve().parent
    summary = read_summary(run) if records or (run / SUMMARY.name).exists() else None
    if zones:
        sheet = settings.with_zones(sheet, read_table(zones), summary)
    if records and summary:
        sheet = settings.with_records(sheet, run / SITES.name, summary)
    for folder, product in products.items():
        sheet = settings.with_features(sheet, folder, product) if product else sheet
    show_notes(
        f"“{folder}” was made from an earlier run, which another has replaced."
        for folder, product in products.items()
        if product and product.outdated
    )
    content = draw_figure(panels, sheet, asked.format)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(content)
    print(f"Wrote {out}")


def _list_maps(result: Path) -> None:
    from rangecast.workflow.analyses.products import Product

    own = _maps_in(result)[0]
    products = {f"{one.name}/": Product.found_in(one) for one in sorted(result.iterdir())}
    listed = {"": own} | {prefix: one.maps for prefix, one in products.items() if one}
    for prefix, maps in listed.items():
        for one in maps:
            print(f"{prefix + one.name:<40} {': '.join(filter(None, (one.group, one.title)))}")
    show_notes(["Choose maps (--map), and name a file to draw them in (--out)."])


def polygons(
    result: Folder,
    threshold: Annotated[
        str | None, flag("RULE|VALUE", "Such as mcc or 0.4. By default the run's own.")
    ] = None,
    out: Annotated[Path | None, flag("DIR", "By default RESULT/polygons.")] = None,
) -> None:
    """Write the range as polygons with their km², as a GeoPackage and GeoJSON."""
    from rangecast.workflow.analyses.publishing import replacing
    from rangecast.workflow.gis.range_polygons import PolygonSettings, write_polygons
    from rangecast.workflow.results.documents import read_assessment, read_summary
    from rangecast.workflow.results.recutting import at_threshold

    summary, assessment = read_summary(result), read_assessment(result)
    cut = at_threshold(assessment.thresholds, threshold).threshold if threshold else None
    with replacing(target := out or result / "polygons") as draft, progress_bar() as progress:
        product = write_polygons(result, summary, PolygonSettings(threshold=cut), draft, progress)
    show_notes(product.notes)
    print(product.headline, f"The polygons are in {target}", sep="\n")


def bundle(
    result: Folder,
    out: Annotated[Path | None, flag("FILE", "By default RESULT/bundle.zip.")] = None,
    records: Annotated[Path | None, flag("FILE", "The run's, if they have moved.")] = None,
    layers: OwnLayers = None,
    scenario: Annotated[
        list[str] | None, flag("[NAME=]PATH", "The run's, if they have moved. Repeatable.")
    ] = None,
    file: Annotated[
        list[Path] | None, flag("FILE", "Another input that has moved. Repeatable.", None, "--file")
    ] = None,
) -> None:
    """Pack a run's inputs, settings and versions in one zip, which `reproduce` runs again."""
    from rangecast.workflow.bundles.manifest import MANIFEST
    from rangecast.workflow.bundles.packing import BUNDLE, write_bundle
    from rangecast.workflow.results.result import Result

    opened, target = Result(result), out or result / BUNDLE
    materials = materials_of(opened, records, layers, scenario, file or [])
    if target.exists() and not (
        zipfile.is_zipfile(target) and zipfile.Path(target, MANIFEST).exists()
    ):
        raise InputError(
            f"“{target}” is in the way, and is no bundle. Move it, or choose another file (--out)."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    with progress_bar() as progress:
        product = write_bundle(opened, materials, target, progress)
    show_notes(product.notes)
    print(product.headline, f"To run it again: rangecast reproduce {target} --out DIR", sep="\n")


def reproduce(
    bundle: Annotated[Path, Argument(help="A zip from `rangecast bundle`, or from the app.")],
    out: Annotated[Path, flag("DIR", "A new or empty folder, for the result and its inputs.")],
    threads: options.Threads = None,
) -> None:
    """Run a bundle again, and say whether the map is the same. If not, the status is 1."""
    from rangecast.cli import reporting
    from rangecast.workflow.bundles import reproducing
    from rangecast.workflow.bundles.opening import unpack

    if (existed := out.exists()) and any(out.iterdir()):
        raise InputError(f"“{out}” is not empty. Choose a new folder (--out).")
    out.mkdir(parents=True, exist_ok=True)
    try:
        unpacked = unpack(bundle, out / UNPACKED)
        print(f"All {len(unpacked.manifest.sha256):,} files match their checksums.")
        with progress_bar() as progress:
            found = reproducing.reproduce(
                unpacked, out, threads=threads or usable_cores(), progress=progress
            )
    except BaseException:
        shutil.rmtree(out / UNPACKED, ignore_errors=True)
        if not existed:
            with suppress(OSError):
                out.rmdir()
        raise
    records = Path(unpacked.manifest.records.file)
    Origins(folder=unpacked.folder.resolve(), records=records, layers=[], bundled=True).write(out)
    after_run(out)
    reporting.after_run(out)
    versions = "; ".join(found.versions)
    print(
        f"Versions differ: {versions}." if versions else "The software versions are the same.",
        found.result.summary.headline,
        found.verdict,
        *found.differences,
        f"The result is in {out}",
        sep="\n",
    )
    if found.differences:
        raise Exit(1)
