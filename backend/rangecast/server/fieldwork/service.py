"""What the field loop's jobs are asked, and their inputs from the project."""

from uuid import UUID

from pydantic import BaseModel
from sqlalchemy.orm import Session

from rangecast.geo.formulas import Formula
from rangecast.geo.reading import Layer
from rangecast.intake.tables import Table
from rangecast.server.datasets import service as datasets
from rangecast.server.datasets.tables import Dataset
from rangecast.server.layers.service import as_layer, present_layers
from rangecast.server.runs.service import layers_of_run
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.workflow.fieldwork.settings import SheetOptions, SurveySites
from rangecast.workflow.fieldwork.sheets import Survey
from rangecast.workflow.preparing.study import Inputs


class SurveyResults(BaseModel):
    survey: Survey
    options: SheetOptions
    refit_id: UUID | None
    """The run that the job makes."""


def access_inputs(
    site: Site, db: Session, run: Run, asked: SurveySites
) -> tuple[Table | None, list[Layer]]:
    shapes = None
    if asked.access:
        shapes = datasets.table_of(site, datasets.named_dataset(db, run.project_id, asked.access))
    ruled = asked.access_rule and Formula(asked.access_rule).names
    layers = present_layers(db, run.project_id).values() if ruled else []
    return shapes, [as_layer(site, one) for one in layers]


def inputs_of_run(site: Site, db: Session, run: Run) -> Inputs:
    dataset = db.get_one(Dataset, run.dataset_id)
    return datasets.inputs_of(site, dataset, layers_of_run(site, db, run))
