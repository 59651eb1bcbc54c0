"""The stored files behind a run, for its bundle."""

from dataclasses import replace
from functools import partial

from pydantic import ConfigDict, Field
from sqlalchemy.orm import Session

from rangecast.errors import InputError
from rangecast.intake.services.layers import provinces
from rangecast.sdm.options import Settings
from rangecast.server.analyses import service as analyses
from rangecast.server.analyses.schemas import ProjectionRequest
from rangecast.server.datasets.service import ORIGINAL, named_dataset
from rangecast.server.datasets.tables import Dataset
from rangecast.server.runs.service import layers_of_run
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.workflow.analyses.products import MANIFEST
from rangecast.workflow.bundles.packing import Materials, TableFile
from rangecast.workflow.projection.settings import Projection


class BundleCreate(Settings):
    """All that a run was made from."""

    model_config = ConfigDict(json_schema_extra={"examples": [{}]})
    scenarios: bool = Field(True, description="With those of its latest projection, if any.")


def materials_of(site: Site, db: Session, run: Run, asked: BundleCreate) -> Materials:
    def uploaded(dataset: Dataset) -> TableFile:
        return TableFile(
            site.storage.path(dataset, ORIGINAL), dataset.name, dataset.options["sheet"]
        )

    sources = analyses.result_of(site, run).spec.sources
    materials = Materials(
        uploaded(db.get_one(Dataset, run.dataset_id)),
        {one: uploaded(named_dataset(db, run.project_id, one)) for one in sources},
        layers_of_run(site, db, run),
        partial(provinces, site.settings),
    )
    latest = next(analyses.finished(db, run, "projection"), None)
    if not (asked.scenarios and latest):
        return materials
    request = ProjectionRequest.model_validate(latest.job.payload)
    try:
        scenarios = analyses.scenarios_of(site, db, run.project_id, request.scenarios)
    except InputError:
        raise InputError(
            "A scenario of the run's latest projection has been removed. Project it again, or "
            "leave the scenarios out of the bundle."
        ) from None
    return replace(
        materials,
        scenarios=scenarios,
        projection=Projection(**request.model_dump(include=set(Projection.model_fields))),
        projected=analyses.path_of(site, latest, MANIFEST).parent,
    )
