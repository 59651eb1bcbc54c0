import shapely
from fastapi import APIRouter, Response

from rangecast.errors import InputError
from rangecast.intake.places import countries
from rangecast.intake.zones import name_column
from rangecast.server.answers import tasks
from rangecast.server.answers.coverage import order_again, zones_elsewhere
from rangecast.server.answers.schemas import AnswerCreate, OutlineRead, OutlineRequest
from rangecast.server.datasets import service as datasets
from rangecast.server.http.dependencies import ProjectEditor, SignedIn, ThisSite
from rangecast.server.http.schemas import ACCEPTED
from rangecast.server.imports.routes import queue_import
from rangecast.server.imports.schemas import ImportRead
from rangecast.server.layers.service import usable_layers
from rangecast.workflow.layers.fetching import chosen_extent

router = APIRouter(tags=["Runs"])


@router.get("/countries")
def list_countries(_: SignedIn) -> list[str]:
    """The countries that an area of kind `place` can name."""
    return sorted(countries().names)


@router.post("/projects/{project_id}/area-outlines")
def outline_area(site: ThisSite, access: ProjectEditor, body: OutlineRequest) -> OutlineRead:
    """The outline of a mapped place, box, polygon or file, which needs no records or layers."""
    geography = datasets.geography(site, access.the_project.id)
    extent = chosen_extent(body.area, geography)
    region = extent.region if extent and body.area.map.kind != "auto" else None
    outline = region.outline() if region else None
    with site.transaction() as db:
        layers = usable_layers(db, access.the_project.id, body.layer_ids)
        elsewhere = zones_elsewhere(db, access.the_project.id, outline) if outline else []
    return OutlineRead(
        outline=shapely.geometry.mapping(outline) if outline else None,
        zones_elsewhere=elsewhere,
        fetch_again=order_again(extent, layers) is not None,
    )


@router.post("/projects/{project_id}/answers", **ACCEPTED)
def create_answer(
    site: ThisSite, access: ProjectEditor, body: AnswerCreate, response: Response
) -> ImportRead:
    """Fetch what the project lacks, run the model, count the km² per zone and write the report.

    Without layers, the usual published ones are fetched, and published ones that do not cover the
    mapped area are fetched again. `Location` gives the `run_id` once the inputs are ready. The
    zones and the report then follow the run, as its analyses.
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
