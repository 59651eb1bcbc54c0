"""What `rangecast run` does once its flags have become a spec."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from rangecast.cli import exporting, fitness, reporting, zoning
from rangecast.cli.display import progress_bar, show_estimate, show_notes
from rangecast.cli.origins import Origins

if TYPE_CHECKING:
    from rangecast.workflow.preparing.study import Inputs
    from rangecast.workflow.spec import Spec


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
