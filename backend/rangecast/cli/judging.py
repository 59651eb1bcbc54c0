"""Commands that judge models: on other records, beside each other, and on a known truth."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from rangecast.cli import options
from rangecast.cli.display import progress_bar, show_notes
from rangecast.cli.options import AREA_HELP, flag, given
from rangecast.errors import InputError
from rangecast.parallel import usable_cores

Text = str | None


def evaluate(
    model: Annotated[Path, Argument(help="A result folder, or its model.zip.")],
    records: Annotated[Path, Argument(help="Records that it was not fitted to.")],
    layers: options.Layers = None,
    spec: Annotated[Path | None, flag("FILE", "Settings for preparing the records.")] = None,
    species: options.Species = None,
    response: options.Response = None,
    zeros: Annotated[Text, flag("absence|background|ignore", "What zeros mean.")] = None,
    crs: options.Crs = None,
    area: Annotated[Text, flag("AREA", f"Only the records within it. {AREA_HELP}")] = None,
    trust_units: options.TrustUnits = False,
    threads: options.Threads = None,
) -> None:
    """Print, as JSON, a finished model's scores on other records or in another region."""
    from rangecast.intake.formats.layer_files import open_layers
    from rangecast.intake.formats.table_files import read_table
    from rangecast.intake.inspection import table_at
    from rangecast.workflow.models.independent_scores import score_independently
    from rangecast.workflow.models.model_file import load_model
    from rangecast.workflow.preparing.study import Inputs
    from rangecast.workflow.spec import Spec, read_spec

    reading = given(species=species, response=response, zeros=zeros, crs=crs)
    settings = (read_spec(spec) if spec else Spec()).changed(
        {"records": reading, "area": given(training=options.area(area))}
    )
    portable, table = load_model(model), read_table(records, sheet=settings.records.sheet)
    found = score_independently(
        portable,
        Inputs(table, open_layers(layers or []), cache(table_at), options.provinces),
        settings,
        model if model.is_dir() else model.parent,
        trust_units=trust_units,
        threads=threads or usable_cores(),
    )
    show_notes(found.notes)
    print(found.model_dump_json(indent=2, ensure_ascii=True, exclude={"replicates"}))


def compare(
    results: Annotated[list[Path], Argument(help="Result folders. The first is the baseline.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Compare runs: how their settings differ and, on the same folds, their scores."""
    from pydantic_core import to_json

    from rangecast.cli.origins import Origins
    from rangecast.sdm.scores.metrics import METRICS
    from rangecast.workflow.results import comparison
    from rangecast.workflow.results.outputs import SPEC
    from rangecast.workflow.spec import read_spec

    def entrant(folder: Path) -> comparison.Entrant:
        result, records = comparison.read_result(folder), None
        if (origins := Origins.found_in(folder)) and not origins.bundled:
            records = str((origins.folder / origins.records).resolve())
        spec = read_spec(folder / SPEC.name) if (folder / SPEC.name).is_file() else None
        return comparison.Entrant(str(folder), *result, spec, records)

    runs = comparison.compare([entrant(folder) for folder in results])
    if as_json:
        print(to_json(runs, indent=2, ensure_ascii=True).decode())
        return

    def shown(value: float | None, interval: tuple[float, float] | None, sign: str = "") -> str:
        spread = f" ({interval[0]:{sign}.3f} to {interval[1]:{sign}.3f})" if interval else ""
        return "" if value is None else f"{value:{sign}.3f}{spread}"

    for run in runs:
        print(run.name + " (other folds, so its scores cannot be ranked)" * (not run.shares_folds))
        for one in run.differences or []:
            print(f"  {one.setting}: {one.value}, instead of {one.baseline}")
        if run is not runs[0] and run.differences == []:
            print("  The same settings.")
        for name, score in run.scores.items():
            own, change = (
                shown(score.value, score.interval),
                shown(score.difference, score.difference_interval, "+"),
            )
            print(f"  {METRICS[name].label:<19}{own or 'undefined':<28}{change}".rstrip())


def threshold(
    result: Annotated[Path, Argument(help="A result folder.")],
    cut: Annotated[
        str, Argument(help="A value from 0 to 1, or a rule such as mcc or presence_10.")
    ],
    out: Annotated[Path | None, flag("FILE", "Also write the range map at this threshold.")] = None,
    masked: Annotated[
        bool, Option("--masked", help="Without the cells outside the area of applicability.")
    ] = False,
) -> None:
    """Print the held-out scores and the km² at another threshold. Nothing is refitted."""
    from pydantic_core import to_json

    from rangecast.workflow.results.documents import read_assessment
    from rangecast.workflow.results.outputs import OUTPUTS, SUITABILITY
    from rangecast.workflow.results.recutting import at_threshold, write_range

    found = at_threshold(read_assessment(result).thresholds, cut)
    if out:
        options.refuse_overwriting([out], [result / name for name in OUTPUTS])
        out.parent.mkdir(parents=True, exist_ok=True)
        write_range(result / SUITABILITY.name, found.threshold, out, masked=masked)
    print(to_json(found, indent=2).decode())


def simulate(
    layers: Annotated[list[Path], flag("PATH", "Rasters, or folders of them. Repeatable.")],
    out: Annotated[Path, flag("DIR", "For records.csv, truth.tif and simulation.json.")],
    response: Annotated[
        list[str] | None,
        flag(
            "CURVE",
            "LAYER[:peak|rising|falling[:CENTRE[:WIDTH]]], or LAYER:classes:1,2. Repeatable.",
        ),
    ] = None,
    prevalence: Annotated[float | None, flag("SHARE", "Of the area that it occupies.")] = None,
    design: Annotated[Text, flag("sightings|survey", "How it is sampled.")] = None,
    records: Annotated[int | None, flag("N", "Presences, or a survey's sites.")] = None,
    detection: Annotated[float | None, flag("P", "Of finding it where it is.")] = None,
    bias_layer: Annotated[Text, flag("NAME", "Effort is in proportion to this layer.")] = None,
    clusters: Annotated[int | None, flag("N", "Effort gathers around so many places.")] = None,
    cluster_km: Annotated[float | None, flag("KM", "Their size.")] = None,
    area: Annotated[Text, flag("AREA", AREA_HELP)] = None,
    seed: Annotated[int | None, flag("N", "The same seed gives the same records.")] = None,
) -> None:
    """Make up a species on your own layers and sample it, to see how well a spec finds it."""
    from rangecast.intake.formats.layer_files import open_layers
    from rangecast.sdm.options import validated
    from rangecast.workflow.layers import simulation

    if out.resolve() in [path.resolve() for path in layers]:
        raise InputError("The truth would be read as a layer there. Change --out.")
    asked = given(
        responses=[_response(text) for text in response or []],
        prevalence=prevalence,
        design=design,
        records=records,
        detection=detection,
        bias_layer=bias_layer,
        clusters=clusters,
        cluster_km=cluster_km,
        area=options.area(area),
        seed=seed,
    )
    how, opened = validated(simulation.Simulation, asked), open_layers(layers)
    out.mkdir(parents=True, exist_ok=True)
    if (out / "records.csv").exists() and not (out / "simulation.json").exists():
        raise InputError(f"“{out / 'records.csv'}” exists, and is no simulation's. Change --out.")
    with TemporaryDirectory(dir=out, prefix=".simulating-") as scratch, progress_bar() as progress:
        made = simulation.simulate(
            how,
            opened,
            options.without_records(),
            Path(scratch),
            threads=usable_cores(),
            progress=progress,
        )
        (out / "simulation.json").write_text(made.resolved.model_dump_json(indent=2), "utf-8")
        sampled, truth = (path.replace(out / path.name) for path in (made.records, made.truth))
    flags = " ".join(f"--layers {path}" for path in layers) + " --zeros absence" * (
        how.design == "survey"
    )
    print(f"rangecast run {sampled} {flags} --truth {truth} --out {out / 'result'}")


def _response(text: str) -> dict[str, object]:
    layer, *rest = text.split(":")
    if rest[:1] == ["classes"]:
        return {"layer": layer, "shape": "classes", "classes": ",".join(rest[1:]).split(",")}
    return {"layer": layer, **dict(zip(("shape", "centre", "width"), rest, strict=False))}
