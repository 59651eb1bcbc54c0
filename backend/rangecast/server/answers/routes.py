from fastapi import APIRouter, Response

from rangecast.errors import InputError
from rangecast.intake.zones import name_column
from rangecast.server.answers import tasks
from rangecast.server.answers.schemas import AnswerCreate
from rangecast.server.datasets import service as datasets
from rangecast.server.http.dependencies import ProjectEditor, ThisSite
from rangecast.server.http.schemas import ACCEPTED
from rangecast.server.imports.routes import queue_import
from rangecast.server.imports.schemas import ImportRead
from rangecast.server.layers.service import usable_layers

router = APIRouter(tags=["Runs"])


@router.post("/projects/{project_id}/answers", **ACCEPTED)
def create_answer(
    site: ThisSite, access: ProjectEditor, body: AnswerCreate, response: Response
) -> ImportRead:
    """Fetch what the project lacks, run the model, count the km² per zone and write the report.

    Without layers, the usual published ones are fetched. `Location` gives the `run_id` once the
    inputs are ready. The zones and the report then follow the run, as its analyses.
    """
    project_id = access.the_project.id
    if body.species and body.dataset_id:
        raise InputError("Give a species or a data set, not both.")
    with site.transaction() as db:
        dataset = None if body.species else datasets.chosen_dataset(db, project_id, body.dataset_id)
        usable_layers(db, project_id, body.layer_ids or [])
        zones = body.zones_id and datasets.named_dataset(db, project_id, str(body.zones_id))
    if zones:
        name_column(datasets.table_of(site, zones), None)
    if (subject := body.species or dataset) is None:
        raise InputError("The project has no records. Name a species, or upload them first.")
    asked = body.model_copy(update={"dataset_id": dataset and dataset.id})
    return queue_import(site, access, response, f"Map of {subject.name}", tasks.PREPARE, asked)
