"""The one pipeline. The CLI and the server's workers both call it."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from rangecast.geo.stack import Stack
from rangecast.intake.export import write_table
from rangecast.progress import SILENT, Progress
from rangecast.sdm.auto import automatic
from rangecast.sdm.components import Rows
from rangecast.sdm.evaluation import Evaluation, evaluate
from rangecast.sdm.experience import Experience
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.procedure import PLACELESS
from rangecast.sdm.sample import Sample
from rangecast.workflow import outputs
from rangecast.workflow.coarse_maps import CoarseMaps, may_coarsen
from rangecast.workflow.diagnosis import assess
from rangecast.workflow.disagreement import write_disagreement
from rangecast.workflow.fold_outputs import sites_table, write_blocks
from rangecast.workflow.folding import plan_folds, surveyed_landscape
from rangecast.workflow.ledger import write_preparation
from rangecast.workflow.mapping import (
    MappedWindow,
    Mapper,
    MapTotals,
    map_windows,
    range_km2_within,
    write_maps,
)
from rangecast.workflow.model_file import PortableModel, save_model
from rangecast.workflow.model_summary import details_of
from rangecast.workflow.modelling import Modelling, modelling_of
from rangecast.workflow.simulation import recovery_of
from rangecast.workflow.sites import Sites, gather_sites
from rangecast.workflow.study import Study
from rangecast.workflow.summarise import Outcome, summarise
from rangecast.workflow.summary import Summary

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
    map_end = 0.98 / (1 + study.spec.validation.null_models / 100)
    fit_start, fit_end = 0.3 * raster_share * map_end, (1 - 0.7 * raster_share) * map_end

    sampling = progress.part(0, fit_start, "Preparing the sample")
    sampling(0)
    sites = gather_sites(study, threads=threads, progress=sampling)
    plan = plan_folds(study, sites, threads)
    modelling = modelling_of(study, sites, plan, threads)
    landscape, procedure = surveyed_landscape(study, sites, threads), modelling.procedure
    sample = replace(modelling.sample, area=landscape.columns if landscape else None)
    spec = study.spec.spelt_out().model_copy(
        update={"validation": plan.settings, "tuning": procedure.tuning}
    )
    fitting = progress.part(fit_start, fit_end)
    evaluation = evaluate(
        sample, plan, procedure, landscape=landscape, threads=threads, progress=fitting
    )
    portable = _portable(study, sites, plan, evaluation)

    totals = None
    if stack:
        mapping = progress.part(fit_end, map_end, "Mapping")
        mapping(0)
        windows = mapper(portable, stack, mapping)
        totals = _write_maps(portable, stack, windows, draft, threads, coarse=may_coarsen(study))
        if region := study.training.region:
            within = range_km2_within(draft / outputs.RANGE.name, region, threads)
            totals.range_km2_in_training_area = min(within, totals.range_km2)
    comparing = progress.part(map_end, map_end, "Mapping the rivals")
    notes = _map_rivals(study, sample, modelling, evaluation, draft, threads, comparing)
    judging = progress.part(map_end, 1, "Checking the model")
    judging(0)
    km2 = np.array(totals.km2_by_level) if totals and stack and stack.grid.crs else None
    assessment = assess(sample, plan, procedure, evaluation, km2, threads, judging)
    recovery = recovery_of(study, portable, background=sample.background, threads=threads)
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
        notes,
    )


def _portable(study: Study, sites: Sites, plan: Plan, found: Evaluation) -> PortableModel:
    sample, spec = sites.sample, study.spec
    # A share of votes is no probability, whatever the zeros are.
    relative = sample.background or spec.ensemble.method == "committee"
    importance, dropped = found.importance, found.model.dropped
    needed = {name: fall for name, fall in importance.items() if name not in dropped} or importance
    return PortableModel(
        found.model,
        [predictor.seen_in(sample.columns[predictor.name]) for predictor in study.predictors],
        "relative suitability" if relative else "probability of presence",
        spec.records.species,
        Experience.of(sample, needed, plan.covering_folds()),
        sites.frame if found.model.placed else None,
        found.trained.models.get(PLACELESS),
    )


def _map_rivals(
    study: Study,
    sample: Sample,
    modelling: Modelling,
    found: Evaluation,
    draft: Path,
    threads: int,
    progress: Progress,
) -> list[str]:
    if not (study.map_stack and study.spec.tuning.rivals):
        return []
    if not (rivals := modelling.procedure.rivals(sample, found.tuned, progress)):
        return ["No other candidate was as good as the winner, so none disagrees with it."]
    path = draft / outputs.DISAGREEMENT.name
    write_disagreement(found.model, rivals, study.map_stack, path, threads, progress)
    return []


def _write_maps(
    portable: PortableModel,
    stack: Stack,
    windows: Generator[MappedWindow, None, None],
    draft: Path,
    threads: int,
    *,
    coarse: bool,
) -> MapTotals:
    paths = (
        draft / outputs.SUITABILITY.name,
        draft / outputs.RANGE.name,
        draft / outputs.APPLICABILITY.name,
    )
    if not coarse:
        return write_maps(portable, stack, windows, *paths, threads=threads)
    sums = CoarseMaps(stack.grid, portable.model.threshold)
    totals = write_maps(portable, stack, sums.watching(windows), *paths, threads=threads)
    sums.write(draft)
    return totals


def _write_sites(outcome: Outcome, path: Path) -> None:
    found = outcome.evaluation
    table = sites_table(outcome.study, outcome.sites, outcome.plan).assign(
        held_out_prediction=found.held_out_prediction.astype(float),
        prediction=found.training.scored.score.astype(float),
        residual=(outcome.sites.sample.present - found.out_of_fold_prediction.astype(float)).round(
            4
        ),
    )
    write_table(table, path)


def _publish(draft: Path, out: Path) -> None:
    # An earlier run's map must not be left beside this run's summary.
    for name in reversed(outputs.OUTPUTS):
        (out / name).unlink(missing_ok=True)
        # A GIS stores statistics and overviews here, and would show them for the new map.
        for sidecar in (".aux.xml", ".ovr"):
            (out / f"{name}{sidecar}").unlink(missing_ok=True)
    for name in outputs.OUTPUTS:
        if (draft / name).exists():
            (draft / name).replace(out / name)


def warm_up() -> None:
    """Compile or load the default model's kernels, by fitting it to a toy."""
    values = np.arange(60, dtype=np.float32)
    toy = Sample({"a": values, "b": values % 7}, frozenset(), values > 40, np.ones(60), True)
    for component in automatic(toy, coordinates=False).plan.components():
        Rows(toy, 0).fit(component, quick=True)[0].predict(toy.columns, {})
