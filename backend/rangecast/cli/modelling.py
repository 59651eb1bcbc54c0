"""Commands that work on files, with no server."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rangecast.cli.display import progress_bar, show_estimate, show_notes
from rangecast.errors import InputError
from rangecast.parallel import usable_cores

if TYPE_CHECKING:
    from rangecast.geo.stack import Layer
    from rangecast.intake.records import Records
    from rangecast.workflow.spec import Spec

Layers = Annotated[
    list[Path] | None, Option(metavar="PATH", help="A GeoTIFF, or a folder of them. Repeatable.")
]
Threads = Annotated[int | None, Option(min=1, max=256, help="By default, one per core.")]
Response = Annotated[
    str | None, Option(metavar="C", help="The 0/1 column; `none` if every row is a presence.")
]
Crs = Annotated[str | None, Option("--crs", help="The records' CRS, such as EPSG:7845.")]
XColumn = Annotated[str | None, Option(metavar="C", help="The column of longitude or x.")]
YColumn = Annotated[str | None, Option(metavar="C", help="The column of latitude or y.")]


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _names(listed: str | None) -> list[str] | None:
    return None if listed is None else [name.strip() for name in listed.split(",") if name.strip()]


def _refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    if clash := {path.resolve() for path in outputs} & {path.resolve() for path in inputs if path}:
        raise InputError(f"The output would overwrite the input “{clash.pop()}”. Change --out.")


def inspect(
    file: Annotated[Path, Argument(help="Records, a GeoTIFF, or a folder of GeoTIFFs.")],
    response: Response = None,
    crs: Crs = None,
    x_column: XColumn = None,
    y_column: YColumn = None,
) -> None:
    """Print, as JSON, how a file is read."""
    from rangecast.intake.inspection import inspect_path
    from rangecast.workflow.spec import Spec

    reading = _given(response=response, crs=crs, x_column=x_column, y_column=y_column)
    print(
        inspect_path(file, Spec().changed({"records": reading}).records).model_dump_json(
            indent=2, ensure_ascii=True
        )
    )


def run(
    records: Annotated[Path, Argument(help="A CSV file of presences, or of presences and zeros.")],
    out: Annotated[Path, Option(metavar="DIR", help="The result folder.")],
    layers: Layers = None,
    spec: Annotated[Path | None, Option(metavar="FILE", help="Settings; flags win.")] = None,
    preset: Annotated[str | None, Option(metavar="brt", help="The kind of model.")] = None,
    species: Annotated[str | None, Option(metavar="NAME", help="By default, each in turn.")] = None,
    species_column: Annotated[
        str | None, Option(metavar="C", help="The column of species; `none` to pool all rows.")
    ] = None,
    response: Response = None,
    crs: Crs = None,
    x_column: XColumn = None,
    y_column: YColumn = None,
    predictors: Annotated[
        str | None, Option(metavar="A,B", help="Layers, or columns when there are no layers.")
    ] = None,
    categorical: Annotated[
        str | None, Option(metavar="A,B", help="All the predictors whose numbers are classes.")
    ] = None,
    zeros: Annotated[
        str | None, Option(metavar="absence|background|ignore", help="What zeros mean.")
    ] = None,
    holdout: Annotated[
        str | None, Option(metavar="auto|blocks|random|nested", help="What is kept for the score.")
    ] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same map.")] = None,
    threads: Threads = None,
) -> None:
    """Fit and test a model, and map it."""
    from rangecast.intake.layers import open_layers
    from rangecast.intake.records import read_records
    from rangecast.intake.tables import read_table
    from rangecast.workflow.outputs import OUTPUTS
    from rangecast.workflow.spec import Spec, read_spec

    settings = (read_spec(spec) if spec else Spec()).changed(
        _given(
            preset=preset,
            seed=seed,
            records=_given(
                species=species,
                species_column=species_column,
                response=response,
                crs=crs,
                x_column=x_column,
                y_column=y_column,
                zeros=zeros,
            ),
            predictors=_given(use=_names(predictors), categorical=_names(categorical)),
            validation=_given(holdout=holdout),
        )
    )
    read, opened = read_records(read_table(records), settings.records), open_layers(layers or [])
    _refuse_overwriting((out / name for name in OUTPUTS), [records, *(one.path for one in opened)])
    if out.resolve() in [path.resolve() for path in layers or []]:
        raise InputError("Maps written among the layers would be read as layers. Change --out.")
    if settings.records.species is None and len(read.species) > 1:
        _run_each_species(read, opened, settings, out, threads or usable_cores())
    else:
        _run_one(read, opened, settings, out, threads or usable_cores())


def _run_one(
    records: "Records", layers: list["Layer"], spec: "Spec", out: Path, threads: int
) -> None:
    from rangecast.workflow.estimate import estimate_run
    from rangecast.workflow.pipeline import run_study
    from rangecast.workflow.study import prepare_study

    with progress_bar() as progress:
        study = prepare_study(records, layers, spec, threads=threads)
        show_estimate(estimate_run(study, threads))
        summary = run_study(study, out, threads=threads, progress=progress)
    show_notes(summary.warnings)
    print(f"{summary.headline}\n{summary.validation.description}\nThe result is in {out}")


def _run_each_species(
    records: "Records", layers: list["Layer"], spec: "Spec", out: Path, threads: int
) -> None:
    from slugify import slugify

    folders: set[str] = set()
    failures = []
    for name in sorted(records.species):
        slug = slugify(name, max_length=80) or "species"
        spellings = (slug, *(f"{slug}-{number}" for number in range(2, len(folders) + 2)))
        folders.add(folder := next(one for one in spellings if one not in folders))
        try:
            one = spec.changed({"records": {"species": name}})
            _run_one(records, layers, one, out / folder, threads)
        except InputError as error:
            failures.append(f"Skipped “{name}”: {error}")
    if len(failures) == len(folders):
        raise InputError(f"None of the {len(folders)} species could be modelled. {failures[0]}")
    show_notes(failures)


def predict(
    model: Annotated[Path, Argument(help="A run's model.zip.")],
    out: Annotated[Path, Option(metavar="FILE", help="A GeoTIFF for layers, a CSV for a table.")],
    layers: Layers = None,
    table: Annotated[
        Path | None, Option(metavar="FILE", help="A CSV file with a column per predictor.")
    ] = None,
    trust_units: Annotated[
        bool, Option("--trust-units", help="Go on although a layer seems to be in other units.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Apply a model to other layers, or to a table. Predictors are matched by name."""
    from rangecast.intake.layers import layer_files, read_layers
    from rangecast.intake.tables import read_table
    from rangecast.workflow.model_file import load_model
    from rangecast.workflow.prediction import predict_layers, predict_table

    if bool(layers) == bool(table):
        raise InputError("Give either --layers or --table.")
    portable, files = load_model(model), layer_files(layers or [])
    _refuse_overwriting([out], [model, table, *files])
    out.parent.mkdir(parents=True, exist_ok=True)
    if table:
        notes = predict_table(portable, read_table(table), out)
    else:
        with progress_bar() as progress:
            notes = predict_layers(
                portable,
                [layer for file in files for layer in read_layers(file)],
                out,
                trust_units=trust_units,
                threads=threads or usable_cores(),
                progress=progress.part(0, 1, "Mapping"),
            )
    show_notes(notes)
    print(f"Wrote {portable.output} to {out}. Its threshold is {portable.model.threshold:.4g}.")


def example(folder: Annotated[Path, Argument(help="A new or empty folder.")]) -> None:
    """Write the records and layers of a simulated species, to try things on."""
    from rangecast.intake.example import write_example

    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"“{folder}” is not empty. Choose a new folder.")
    records, layers = write_example(folder)
    print(f"rangecast run {records} --layers {layers[0].parent} --out {folder / 'result'}")
