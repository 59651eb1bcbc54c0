"""Commands that look at files, and make layers."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument

from rangecast.cli import options
from rangecast.cli.display import progress_bar
from rangecast.cli.options import AREA_HELP, AREAS, flag, given
from rangecast.errors import InputError
from rangecast.parallel import usable_cores


def inspect(
    file: Annotated[Path, Argument(help="Records, polygons, a raster, or a folder of rasters.")],
    species: options.Species = None,
    response: options.Response = None,
    crs: options.Crs = None,
    x_column: options.XColumn = None,
    y_column: options.YColumn = None,
    sheet: options.SheetName = None,
) -> None:
    """Print, as JSON, how a file is read."""
    from rangecast.intake.inspection import inspect_path
    from rangecast.intake.options import RecordOptions
    from rangecast.sdm.options import validated

    reading = given(
        species=species,
        response=response,
        crs=crs,
        x_column=x_column,
        y_column=y_column,
        sheet=sheet,
    )
    info = inspect_path(file, validated(RecordOptions, reading))
    print(info.model_dump_json(indent=2, ensure_ascii=True))


def explore(
    layers: Annotated[list[Path], Argument(metavar="PATH...", help="Rasters, or folders of them.")],
    area: Annotated[str | None, flag("AREA", AREA_HELP)] = None,
) -> None:
    """Print, as JSON, the layers' histograms, correlations and VIFs."""
    from rangecast.intake.formats.layer_files import open_layers
    from rangecast.workflow.layers.exploration import explore_layers
    from rangecast.workflow.spec import Spec

    spec = Spec().changed({"area": given(training=options.area(area))})
    found = explore_layers(open_layers(layers), spec, options.without_records(), usable_cores())
    print(found.model_dump_json(indent=2, ensure_ascii=True))


def derive(
    operation: Annotated[
        str,
        Argument(help="formula, slope, aspect, northness, eastness, distance, copy or rasterise."),
    ],
    out: Annotated[Path, flag("FILE", "The new GeoTIFF; for rasterise, a folder.")],
    layers: options.Layers = None,
    layer: Annotated[str | None, flag("NAME", "Which of the layers, if there are several.")] = None,
    formula: Annotated[str | None, flag("TEXT", 'Such as "bio5 - bio6".')] = None,
    source: Annotated[str | None, flag("FILE", "The features, or the table of points.")] = None,
    cell_size: Annotated[float | None, flag("SIZE", "For points that are not on a grid.")] = None,
    crs: options.Crs = None,
    grid: Annotated[str | None, flag("NAME", "A layer whose grid to take.", AREAS)] = None,
    aggregate: options.Aggregate = None,
    area: Annotated[str | None, flag("AREA", f"To crop to. {AREA_HELP}", AREAS)] = None,
    mask: options.Mask = None,
    threads: options.Threads = None,
) -> None:
    """Make a layer from others, from features, or from a table of points."""
    from slugify import slugify

    from rangecast.intake.formats.layer_files import layer_files, open_layers
    from rangecast.sdm.options import validated
    from rangecast.workflow.layers import deriving

    options.refuse_overwriting(
        [out], [*layer_files(layers or []), Path(source) if source else None]
    )
    opened = open_layers(layers or [])
    how = given(
        operation=operation,
        layer=layer or (opened[0].name if len(opened) == 1 else None),
        formula=formula,
        source=source,
        cell_size=cell_size,
        crs=crs,
        grid=grid,
        aggregate=aggregate,
        area=options.area(area),
        mask=mask,
    )
    derivation = validated(deriving.Derivation, how)
    folder = out if operation == "rasterise" else out.parent
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".deriving-") as scratch, progress_bar() as progress:
        made = deriving.derive(
            derivation,
            opened,
            options.without_records(),
            Path(scratch),
            threads=threads or usable_cores(),
            progress=progress.part(0, 1, "Computing"),
        )
        for name, path in made:
            safe = slugify(name, lowercase=False, separator="_", allow_unicode=True) or path.stem
            print(path.replace(out / f"{safe}.tif" if operation == "rasterise" else out))


def example(folder: Annotated[Path, Argument(help="A new or empty folder.")]) -> None:
    """Write the records and layers of a simulated species, to try things on."""
    from rangecast.intake.example import write_example

    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"“{folder}” is not empty. Choose a new folder.")
    records, layers = write_example(folder)
    print(f"rangecast run {records} --layers {layers[0].parent} --out {folder / 'result'}")
