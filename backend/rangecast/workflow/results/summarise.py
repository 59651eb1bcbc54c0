"""Turning a finished run into its summary."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import rasterio

from rangecast import __version__
from rangecast.geo.crs import crs_text
from rangecast.intake.checksums import checksum
from rangecast.sdm.fitting.evaluation import Evaluation
from rangecast.sdm.fitting.model import Model, dropped_by_all
from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.samples.virtual import Recovery
from rangecast.workflow.fitness.evidence import evidence_of
from rangecast.workflow.fitness.judging import judge
from rangecast.workflow.fitness.measuring import measure
from rangecast.workflow.fitting.assessment import Assessment, Score
from rangecast.workflow.fitting.certainty import USUAL_LEVEL, certainty_of, share_of
from rangecast.workflow.fitting.diagnosis import SIGNIFICANT
from rangecast.workflow.fitting.modelling import Modelling
from rangecast.workflow.integration.summary import IntegrationSummary
from rangecast.workflow.maps.mapping import MapTotals
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.models.prediction import novelty_notes
from rangecast.workflow.preparing.folding import view_of
from rangecast.workflow.preparing.ledger import check_results
from rangecast.workflow.preparing.sites import Sites
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.projection.results import ProjectionResult
from rangecast.workflow.results import summary, wording
from rangecast.workflow.results.model_summary import fitting_notes, model_summary, tuning_summaries
from rangecast.workflow.results.quantity_summary import QuantityScore, QuantitySummary
from rangecast.workflow.spec import Spec

# Each takes a second to import, so only those that a learner has loaded are asked.
_LIBRARIES = ("xgboost", "lightgbm", "sklearn")


@dataclass(frozen=True)
class Outcome:
    spec: Spec
    study: Study
    sites: Sites
    plan: Plan
    modelling: Modelling
    evaluation: Evaluation
    assessment: Assessment
    recovery: Recovery | None
    portable: PortableModel
    totals: MapTotals | None
    quantity: QuantitySummary | None
    projected: ProjectionResult | None
    notes: list[str]
    integration: IntegrationSummary | None = None
    fold_models: Sequence[Model] = ()


def summarise(outcome: Outcome, seconds: float) -> summary.Summary:
    study, totals, portable = outcome.study, outcome.totals, outcome.portable
    records, performance, mapped = study.records, _performance(outcome), _map(outcome)
    range_km2 = totals.range_km2 if totals and mapped and mapped.crs else None
    outside = None
    # Without layers there is no environment to be outside of.
    if totals and study.inputs.layers:
        outside = share_of(totals.extrapolated_range_km2, totals.range_km2)
    held_out = outcome.evaluation.held_out(outcome.sites.sample)
    predictors, null = _predictors(outcome), outcome.assessment.null_models
    residuals = outcome.assessment.residuals
    warnings = [
        *wording.skill_warnings(performance),
        *wording.total_warnings(outcome.quantity),
        *([null.remark] if null and null.p > SIGNIFICANT else []),
        *([residuals.remark] if residuals and residuals.autocorrelated else []),
        *(outcome.integration.warnings if outcome.integration else []),
        *study.notes,
        *outcome.sites.notes,
        *outcome.plan.notes,
        *fitting_notes(outcome.evaluation),
        *outcome.notes,
        *(outcome.projected.notes if outcome.projected else []),
        *wording.predictor_warnings(predictors, mapped),
        *(novelty_notes(portable, totals.novel_cells, totals.cells, "cell") if totals else []),
    ]
    headline = wording.headline(portable.species, performance, range_km2, outside, mapped)
    if outcome.quantity:
        headline = wording.about_quantity(outcome.quantity, headline)
    found = summary.Summary(
        headline=headline,
        species=portable.species,
        objective=outcome.spec.question.objective,
        seed=outcome.spec.seed,
        output=portable.output,
        records=summary.RecordCounts(
            read=records.read,
            used=len(records),
            presences=int(records.present.sum()),
            zeros=int((~records.present).sum()),
            background_drawn=outcome.sites.drawn,
            left_out=records.left_out,
            checks=check_results(study),
        ),
        performance=performance,
        quantity=outcome.quantity,
        integration=outcome.integration,
        threshold=portable.model.threshold,
        range_km2=range_km2,
        extrapolated_share=outside,
        certainty=certainty_of(
            held_out, portable.output, portable.model.threshold, USUAL_LEVEL, totals
        ),
        training_area=summary.TrainingArea(
            name=study.training.name, km2=outcome.sites.training_km2
        ),
        map=mapped,
        scenarios=outcome.projected.scenarios if outcome.projected else [],
        validation=view_of(outcome.plan, outcome.sites),
        recovery=outcome.recovery,
        model=model_summary(outcome.modelling, outcome.evaluation),
        tuning=tuning_summaries(outcome.evaluation, outcome.modelling.procedure.tuning.metric),
        predictors=predictors,
        warnings=warnings,
        provenance=_provenance(study, seconds),
    )
    measured = measure(
        study, outcome.sites, outcome.plan, outcome.evaluation, portable, outcome.fold_models
    )
    found.fitness = judge(evidence_of(found, outcome.assessment, measured))
    return found


def _performance(outcome: Outcome) -> summary.Performance:
    scores: dict[str, Score | QuantityScore] = {
        one.metric: one for one in outcome.assessment.scores
    }
    scores |= {one.metric: one for one in outcome.quantity.scores} if outcome.quantity else {}
    headline = [scores[name] for name in summary.Performance.model_fields if name in scores]
    tested = np.unique(np.concatenate([test.rows for test in outcome.evaluation.tests]))
    presences = int(outcome.sites.sample.present[tested].sum())
    return summary.Performance.model_validate(
        {one.metric: one.test for one in headline}
        | {
            "intervals": {one.metric: one.interval for one in headline if one.interval},
            "test_presences": presences,
            "test_zeros": len(tested) - presences,
            "auc_by_part": next(
                one for one in outcome.assessment.scores if one.metric == "auc"
            ).test_by_part,
        }
    )


def _map(outcome: Outcome) -> summary.MapSummary | None:
    if outcome.study.map_stack is None or outcome.totals is None:
        return None
    grid, totals = outcome.study.map_stack.grid, outcome.totals
    return summary.MapSummary(
        area=outcome.study.map_area,
        time=outcome.study.mapped_time,
        period=list(outcome.study.mapped_period),
        crs=crs_text(grid.crs) if grid.crs else None,
        lonlat_bounds=grid.lonlat_bounds,
        width=grid.width,
        height=grid.height,
        cells=totals.cells,
        mapped_km2=totals.mapped_km2 if grid.crs else None,
        extrapolated_share=sum(totals.extrapolated_km2_by_level) / totals.mapped_km2
        if grid.crs
        else totals.extrapolated_cells / totals.cells,
        range_km2_in_training_area=totals.range_km2_in_training_area,
        range_touches_edge=totals.range_touches_edge,
    )


def _predictors(outcome: Outcome) -> list[summary.PredictorSummary]:
    tests, portable = outcome.evaluation.tests, outcome.portable
    dropped = dropped_by_all([portable.model, *portable.others.values()])
    described, importance = [], outcome.evaluation.importance
    for predictor in outcome.portable.predictors:
        drops = [test.falls[predictor.name] for test in tests]
        described.append(
            summary.PredictorSummary(
                name=predictor.name,
                kind=predictor.kind,
                importance=importance[predictor.name],
                importance_by_part=drops,
                dropped=dropped.get(predictor.name),
                records_lost=outcome.study.records_lost.get(predictor.name, 0),
                cells_lost=outcome.totals.cells_lost[predictor.name] if outcome.totals else 0,
            )
        )
    return sorted(described, key=lambda predictor: -predictor.importance)


@lru_cache(maxsize=1024)
def _digest(path: Path, _state: tuple[int, ...]) -> str:
    """A batch's species share their layers, which are read once unless they change."""
    return checksum(path)


def _provenance(study: Study, seconds: float) -> summary.Provenance:
    def remembered(path: Path) -> str:
        stat = path.stat()
        return _digest(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))

    spec, about = study.spec, study.records.table.about
    used = {one.path for stack in study.stacks for one in stack.layers}
    helpers = spec.helper_layers([one.name for one in study.inputs.layers])
    used |= {one.path for one in study.inputs.layers if one.name in helpers}
    files = (study.inputs.find(source).about.sha256 for source in spec.sources)
    return summary.Provenance(
        sha256={"records": study.inputs.records.about.sha256}
        | {
            f"layer {one.name}": remembered(one.path)
            for one in study.inputs.layers
            if one.path in used
        }
        | {f"file {number}": digest for number, digest in enumerate(files, 1)},
        citations=about.citations,
        versions={
            "rangecast": __version__,
            "gdal": rasterio.__gdal_version__,
            **{name: version(name) for name in ("numpy", "numba", "pyproj", "scipy")},
            **{name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules},
        },
        seconds=round(seconds, 2),
    )
