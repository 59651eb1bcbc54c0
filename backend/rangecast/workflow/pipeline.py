"""The one pipeline. The CLI and the server's workers both call it."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from rangecast.intake.export import write_table
from rangecast.progress import SILENT, Progress
from rangecast.sdm.explain.rows import some_rows
from rangecast.sdm.explain.shapley import Explainer
from rangecast.sdm.fitting.evaluation import Evaluation, evaluate
from rangecast.sdm.fitting.experience import Experience
from rangecast.sdm.fitting.model import dropped_by_all
from rangecast.sdm.fitting.procedure import WITHOUT_PLACE, Procedure
from rangecast.sdm.fitting.refits import fold_models
from rangecast.sdm.folds.judging import judged_on
from rangecast.sdm.folds.plan import Plan
from rangecast.workflow.analyses.products import MANIFEST, mark_outdated
from rangecast.workflow.analyses.publishing import move_product, remove_file, remove_product
from rangecast.workflow.analyses.settings import KINDS
from rangecast.workflow.fieldwork.settings import RESULTS
from rangecast.workflow.fitting.diagnosis import assess, site_residuals
from rangecast.workflow.fitting.explanation import explain_run
from rangecast.workflow.fitting.modelling import modelling_of
from rangecast.workflow.integration.running import finish_integration
from rangecast.workflow.layers.simulation import recovery_of
from rangecast.workflow.maps.mapping import (
    Mapper,
    map_windows,
)
from rangecast.workflow.maps.quantity_maps import write_quantities
from rangecast.workflow.maps.run_maps import write_disagreement, write_main_maps, write_spread
from rangecast.workflow.models.model_file import PROBABILITY, RELATIVE, PortableModel, save_model
from rangecast.workflow.models.stored_models import save_models
from rangecast.workflow.preparing.fold_outputs import sites_table, write_blocks
from rangecast.workflow.preparing.folding import plan_folds, surveyed_landscape
from rangecast.workflow.preparing.ledger import write_preparation
from rangecast.workflow.preparing.sites import Sites, gather_sites
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.projection.running import project
from rangecast.workflow.results import outputs
from rangecast.workflow.results.model_summary import details_of
from rangecast.workflow.results.quantity_summary import held_out_quantities, held_out_summary
from rangecast.workflow.results.summarise import Outcome, summarise
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.zones.files import remove_zones

# Roughly how many cells can be mapped in the time of one tuning. It only shapes the progress bar.
_CELLS_PER_TUNING = 3_000_000


def run_study(
    study: Study,
    out: Path,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
    mapper: Mapper | None = None,
) -> Summary:
    """Write a result folder. An earlier result in `out` stays whole unless this one finishes."""
    started = perf_counter()
    out.mkdir(parents=True, exist_ok=True)
    # The work is divided among our own threads; the libraries' would only compete with them.
    with threadpool_limits(1), TemporaryDirectory(dir=out, prefix=".running-") as scratch:
        draft = Path(scratch)
        mapper = mapper or partial(map_windows, threads=threads)
        outcome = _model_and_map(study, draft, threads, progress, mapper)
        save_model(outcome.portable, draft / outputs.MODEL.name)
        _write_sites(outcome, draft / outputs.SITES.name)
        (draft / outputs.ASSESSMENT.name).write_text(outcome.assessment.model_dump_json(), "utf-8")
        write_blocks(outcome.plan, draft / outputs.BLOCKS.name)
        write_preparation(study, draft)
        summary = summarise(outcome, perf_counter() - started)
        for file, document in (
            (outputs.SPEC, outcome.spec),
            (outputs.DETAILS, details_of(outcome.evaluation)),
            (outputs.SUMMARY, summary),
        ):
            (draft / file.name).write_text(document.model_dump_json(indent=2), "utf-8")
        progress.part(1, 1, "Saving")(1)
        _publish(draft, out)
    return summary


def _model_and_map(
    study: Study, draft: Path, threads: int, progress: Progress, mapper: Mapper
) -> Outcome:
    stack = study.map_stack
    cells = stack.grid.width * stack.grid.height if stack else 0
    raster_share = 0.02 + 0.9 * cells / (cells + 3 * _CELLS_PER_TUNING)
    own_end = 0.6 if study.sources else 1
    map_end = 0.98 * own_end / (1 + study.spec.validation.null_models / 100)
    fit_start, fit_end = 0.3 * raster_share * map_end, (1 - 0.7 * raster_share) * map_end

    sampling = progress.part(0, fit_start, "Preparing the sample")
    sampling(0)
    sites = gather_sites(study, threads=threads, progress=sampling)
    plan = plan_folds(study, sites, threads)
    modelling = modelling_of(study, sites, plan, threads)
    sites, procedure = replace(sites, sample=modelling.sample), modelling.procedure
    landscape, judged = (
        surveyed_landscape(study, sites, threads),
        judged_on(plan, sites.sample.judged),
    )
    sample = replace(modelling.sample, area=landscape.columns if landscape else None)
    spec = study.spec.spelt_out().model_copy(
        update={"validation": plan.settings, "tuning": procedure.tuning}
    )
    if study.inputs.scenarios:
        # So that the spec gives the same model without them.
        spec = spec.changed({"auto": {"coordinates": False}})
    fitting = progress.part(fit_start, fit_end)
    evaluation = evaluate(
        sample, judged, procedure, landscape=landscape, threads=threads, progress=fitting
    )
    portable = _portable(study, sites, plan, procedure, evaluation)

    by_fold = fold_models(sample, plan, procedure, evaluation, threads)
    save_models(by_fold, draft / outputs.FOLD_MODELS.name)

    totals, km2, areas, notes = None, None, None, []
    if stack:
        mapping = progress.part(fit_end, map_end, "Mapping")
        totals = write_main_maps(study, portable, stack, mapper, draft, threads, mapping)
        if stack.grid.crs:
            km2 = np.array(totals.km2_by_level), np.array(totals.extrapolated_km2_by_level)
        comparing = progress.part(map_end, map_end, "Comparing fits")
        if portable.quantity:
            areas = write_quantities(portable, portable.quantity, stack, draft, threads, comparing)
        if not portable.explained.scale:
            write_spread(portable, by_fold, stack, totals.cells, draft, threads, comparing)
        if rivals := procedure.rivals(sample, evaluation.tuned, comparing):
            write_disagreement(portable, rivals, stack, draft, threads, comparing)
        elif spec.tuning.rivals:
            notes.append("No other candidate was as good as the winner, so none disagrees.")
    projected = None
    if (inputs := study.inputs).scenarios:
        folder, projecting = draft / outputs.SCENARIOS, progress.part(map_end, map_end)
        projected = project(
            portable,
            stack,
            inputs.scenarios,
            inputs.projection,
            folder,
            threads=threads,
            progress=projecting,
        )
    judging = progress.part(map_end, own_end, "Checking the model")
    judging(0)
    explanation = explain_run(portable, sample, judged, procedure, evaluation, by_fold, threads)
    (draft / outputs.EXPLANATION.name).write_text(explanation.model_dump_json(), "utf-8")
    assessment = assess(sample, judged, procedure, evaluation, km2, threads, judging)
    integration = None
    if joint := modelling.integrated:
        rest = progress.part(own_end, 1)
        integration = finish_integration(joint, study, sites, plan, portable, draft, threads, rest)
    recovery = recovery_of(study, portable, background=sample.background, threads=threads)
    quantity = None
    if portable.quantity:
        quantity = held_out_summary(
            portable.quantity, sample, evaluation, plan.units, spec.seed, areas
        )
    return Outcome(
        spec,
        study,
        sites,
        plan,
        modelling,
        evaluation,
        assessment,
        recovery,
        portable,
        totals,
        quantity,
        projected,
        notes,
        integration,
        by_fold,
    )


def _portable(
    study: Study, sites: Sites, plan: Plan, procedure: Procedure, found: Evaluation
) -> PortableModel:
    sample, spec = sites.sample, study.spec
    # A share of votes is no probability, whatever the zeros are.
    relative = sample.background or spec.ensemble.method == "committee"
    relative = not study.sources.surveyed if study.sources else relative
    # Not permutation importance: it misses correlated predictors, however much they decide.
    reference = some_rows(sample.inputs, sample.loss_weight, 2000)
    sizes = Explainer(found.trained.models[procedure.explained], *reference).mean_sizes(*reference)
    importance = {name: sizes[name] for name in sample.columns}
    quantity, models = procedure.quantity, found.trained.models
    others = {
        n: one for n, one in models.items() if n in procedure.others or n.endswith(WITHOUT_PLACE)
    }
    dropped = dropped_by_all([found.model, *others.values()])
    needed = {name: size for name, size in importance.items() if name not in dropped} or importance
    return PortableModel(
        found.model,
        [predictor.seen_in(sample.columns[predictor.name]) for predictor in study.predictors],
        RELATIVE if relative else f"probability of {quantity.event}" if quantity else PROBABILITY,
        spec.records.species,
        Experience.of(sample, needed, plan.covering_folds()),
        sites.frame if any(one.placed for one in procedure.components) else None,
        others,
        quantity,
    )


def _write_sites(outcome: Outcome, path: Path) -> None:
    found, sample = outcome.evaluation, outcome.sites.sample
    judged = judged_on(outcome.plan, sample.judged)
    table = sites_table(outcome.study, outcome.sites, outcome.plan).assign(
        held_out_prediction=found.held_out_prediction.astype(float),
        prediction=found.training.scored.score.astype(float),
        residual=site_residuals(sample, judged, found, outcome.modelling.procedure).round(4),
    )
    if quantity := outcome.portable.quantity:
        rows, predicted = held_out_quantities(quantity, found)
        table["observed"] = (
            np.array(quantity.classes)[sample.amounts.astype(int)]
            if quantity.classes
            else sample.amounts
        )
        for name, values in predicted.items():
            # For the row's own effort, as `observed` is.
            own = values.astype(float) * sample.efforts[rows]
            table[f"held_out_{name}"] = pd.Series(own).groupby(rows).mean()
    write_table(table, path)


def _publish(draft: Path, out: Path) -> None:
    # First, as it alone can be refused. No map of an earlier run may stay beside this summary.
    move_product(draft / outputs.SCENARIOS, out / outputs.SCENARIOS)
    for name in reversed(outputs.OUTPUTS):
        remove_file(out / name)
    for kind in (*KINDS, "polygons", RESULTS):
        remove_product(out / kind)
    remove_zones(out)
    # The others stay: a crew may have filled in a sheet there, or the user chose the folder.
    for manifest in out.glob(f"[!.]*/{MANIFEST}"):
        if manifest.parent.name != outputs.SCENARIOS:
            mark_outdated(manifest)
    for name in outputs.OUTPUTS:
        if (draft / name).exists():
            (draft / name).replace(out / name)
