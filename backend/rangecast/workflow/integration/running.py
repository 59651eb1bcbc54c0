"""What a run adds for an integrated model, once that is fitted and mapped."""

from pathlib import Path

from rangecast.progress import Progress
from rangecast.sdm.folds.plan import Plan
from rangecast.workflow.integration.building import Integrated
from rangecast.workflow.integration.judging import compare
from rangecast.workflow.integration.maps import scale_of, write_integrated_maps
from rangecast.workflow.integration.summary import IntegrationSummary, accounts_of
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.preparing.sites import Sites
from rangecast.workflow.preparing.study import Study


def finish_integration(
    model: Integrated,
    study: Study,
    sites: Sites,
    plan: Plan,
    portable: PortableModel,
    folder: Path,
    threads: int,
    progress: Progress,
) -> IntegrationSummary:
    sources, stack = study.sources, study.map_stack
    if sources is None or stack is None:
        raise ValueError("An integrated model has sources and a map.")
    mapping = progress.part(0, 0, "Mapping intervals")
    return IntegrationSummary(
        sources=accounts_of(study, sources, plan),
        judged_by=model.judged_by,
        scale=scale_of(model),
        maps=write_integrated_maps(
            model, sources, sites, portable, stack, folder, threads, mapping
        ),
        models=compare(
            model, plan, study.spec.seed, threads, progress.part(0, 1, "Comparing sources")
        ),
    )
