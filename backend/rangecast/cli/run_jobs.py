"""What `rangecast run` does once its flags have become a spec."""

import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from rangecast.cli import exporting, fitness, options, reporting, run_species, zoning
from rangecast.cli.display import progress_bar, show_estimate, show_notes
from rangecast.cli.origins import Origins
from rangecast.errors import InputError

if TYPE_CHECKING:
    from rangecast.geo.reading import Layer
    from rangecast.workflow.preparing.study import Inputs
    from rangecast.workflow.projection.settings import Projection
    from rangecast.workflow.spec import Spec


def start(
    spec: "Spec",
    out: Path,
    *,
    records: list[Path],
    layers: list[Path],
    beside: dict[Path, "Layer"],
    scenarios: list[str],
    projection: "Projection",
    zones: Path | None,
    zone_column: str | None,
    threads: int,
    fitting: bool,
) -> None:
    """`beside` holds the layers that are no predictors: of effort, or of the truth."""
    from rangecast.intake.formats.layer_files import layer_files, open_layers
    from rangecast.intake.formats.table_files import read_table
    from rangecast.intake.inspection import table_at
    from rangecast.workflow.batches.species import sharing
    from rangecast.workflow.integration.sources import read_sources
    from rangecast.workflow.preparing.study import Inputs
    from rangecast.workflow.projection.scenarios import scenarios_from
    from rangecast.workflow.results.outputs import OUTPUTS

    files = layer_files(layers)
    options.refuse_overwriting(
        (out / name for name in OUTPUTS),
        [*records, *files, *beside, zones, *map(Path, spec.sources)],
    )
    if out.resolve() in [path.resolve() for path in layers]:
        raise InputError("Maps written among the layers would be read as layers. Change --out.")
    inputs = Inputs(
        read_table(records[0], sheet=spec.records.sheet),
        list(dict.fromkeys([*open_layers(files), *beside.values()])) if files else [],
        cache(table_at),
        options.provinces,
        scenarios=scenarios_from(scenarios),
        projection=projection,
    )
    origins = Origins(
        folder=Path.cwd(),
        records=records[0],
        layers=[*layers, *beside] if files else [],
        scenarios=scenarios,
        projection=projection.model_dump(),
    )
    tally = zoning.for_run(zones, zone_column) if zones else None
    job = partial(run_one, origins, tally) if fitting else dry_run
    found, _ = read_sources(inputs.records, spec, inputs.find)
    if spec.records.species or found.response in found.species_columns or len(found.species) < 2:
        job(sharing(inputs, spec, found) if found.species_columns else inputs, spec, out, threads)
    else:
        run_species.for_each(job, found, inputs, spec, out, threads, fitting=fitting)


def get_ready(spec: "Spec", threads: int) -> None:
    from rangecast.workflow.warming import compile_kernels, import_xgboost, is_first_use

    if any(one.name == "brt" for one in spec.learners):
        import_xgboost()
    if is_first_use():
        if sys.stderr.isatty():
            print("This first run also compiles code, which later runs need not.", file=sys.stderr)
        # Alone, the run compiles only what it needs.
        if threads > 1:
            compile_kernels(threads)


def run_one(
    origins: Origins,
    tally: Callable[[Path, int], None] | None,
    inputs: "Inputs",
    spec: "Spec",
    out: Path,
    threads: int,
) -> None:
    from rangecast.workflow.analyses.products import MANIFEST, Product
    from rangecast.workflow.pipeline import run_study
    from rangecast.workflow.preparing.estimate import estimate_run
    from rangecast.workflow.preparing.preparation import prepare_study
    from rangecast.workflow.results.outputs import SCENARIOS

    study = prepare_study(inputs, spec, threads=threads)
    if tally:
        zoning.before_run(study, out)
    show_estimate(estimate_run(study, threads))
    get_ready(spec, threads)
    with progress_bar() as progress:
        summary = run_study(study, out, threads=threads, progress=progress)
    origins.write(out)
    if tally:
        tally(out, threads)
    exporting.after_run(out)
    reporting.after_run(out)
    show_notes(summary.warnings)
    folds, truth = summary.validation, summary.recovery
    recovered = (
        truth and f"Its true AUC is {truth.true_auc:.2f} of a possible {truth.best_auc:.2f}."
    )
    lines = [
        summary.headline,
        *fitness.verdict_lines(summary),
        *summary.model.reasons,
        summary.integration and summary.integration.scale,
        folds.description,
        folds.block_reason,
        recovered,
    ]
    if summary.scenarios:
        manifest = (out / SCENARIOS / MANIFEST).read_bytes()
        lines.insert(1, Product.model_validate_json(manifest).headline)
    print(*filter(None, lines), f"The result is in {out}", sep="\n")


def dry_run(inputs: "Inputs", spec: "Spec", out: Path, threads: int) -> None:
    from rangecast.workflow.preparing.preparation import prepare_study
    from rangecast.workflow.preparing.preview import write_preview

    preview = write_preview(prepare_study(inputs, spec, threads=threads), out, threads)
    show_notes(preview.notes)
    print(f"Of {preview.read:,} rows, {preview.presences:,} presences would be used. See {out}")
