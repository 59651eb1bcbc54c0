"""Taking settings from a file into a project, and from a run into a program."""

from pathlib import PurePath
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Body

from rangecast.errors import InputError, listing
from rangecast.intake.names import bind
from rangecast.intake.periods import variable_of
from rangecast.server.access import Action
from rangecast.server.datasets.tables import Dataset
from rangecast.server.http.dependencies import Held, ProjectEditor, ThisSite, on_run
from rangecast.server.layers.service import present_layers
from rangecast.server.layers.tables import StoredLayer
from rangecast.server.runs.api_calls import ApiCalls, api_calls
from rangecast.server.runs.tables import Run, RunLayer
from rangecast.workflow.results import outputs
from rangecast.workflow.spec import Spec, in_brief

router = APIRouter(tags=["Runs"])


@router.get("/runs/{run_id}/api-calls")
def get_api_calls(
    site: ThisSite, held: Annotated[Held[Run], on_run(Action.SEE_LOCATIONS)]
) -> ApiCalls:
    """Programs that start this run again and download its map. They hold no token."""
    run = held.row
    with site.transaction() as db:
        used = sa.select(RunLayer.layer_id).filter_by(run_id=run.id).order_by(RunLayer.name)
        layer_ids = [str(one) for one in db.scalars(used)]
    body = {
        "name": run.name,
        "dataset_id": str(run.dataset_id),
        "layer_ids": layer_ids,
        "spec": in_brief(Spec(**run.spec)),
    }
    mapped = outputs.SUITABILITY.name in run.files if run.files else bool(layer_ids)
    file = (outputs.SUITABILITY if mapped else outputs.SUMMARY).name
    return api_calls(site.settings.base_url, f"/api/v1/projects/{run.project_id}/runs", body, file)


@router.post("/projects/{project_id}/specs")
def fit_spec(
    site: ThisSite,
    access: ProjectEditor,
    spec: Annotated[Spec, Body(examples=[{"learner": "maxent", "seed": 2}])],
) -> dict[str, Any]:
    """A spec file, checked and in this project's terms. Nothing is stored.

    Paths become the ids of the files with those names, predictors are spelt as the layers are,
    and defaults are left out.
    """
    with site.transaction() as db:
        query = sa.select(Dataset).filter_by(project_id=access.project_id)
        files = db.scalars(query.order_by(Dataset.created_at)).all()
        layers = present_layers(db, access.the_project.id).values()
    ids = {key: str(one.id) for one in files for key in (one.name, str(one.id))}
    brief = in_brief(spec)
    if missing := [one for one in spec.sources if PurePath(one).name not in ids]:
        raise InputError(f"The spec needs {listing(missing)}. Add that to the project first.")
    records, areas = brief.get("records", {}), brief.get("area", {})
    for part in (records, brief.get("sampling", {}), *areas.values()):
        for key in {"join", "source"} & set(part):
            part[key] = ids[PurePath(part[key]).name]
    if "also" in records:
        records["also"] = [ids[PurePath(one).name] for one in records["also"]]
    # Without layers, the predictors are columns, which the run itself finds.
    if any(layer.project_id for layer in layers):
        brief["predictors"] = _predictors(spec, {variable_of(one.name): one for one in layers})
    return brief


def _predictors(spec: Spec, layers: dict[str, StoredLayer]) -> dict[str, Any]:
    asked, remedy = spec.predictors, "Add it to the project first."
    use = list(bind(asked.use or [], layers, "layer", remedy).values())
    if asked.categorical is not None:
        classes = set(bind(asked.categorical, layers, "layer", remedy).values())
        wrong = [
            name
            for name in use or layers
            if (layers[name].info["kind"] == "categorical") != (name in classes)
        ]
        if wrong:
            raise InputError(
                f"The spec and the project disagree on whether {listing(wrong)} holds classes. "
                "Change the layer's kind, or the spec's predictors.categorical."
            )
    return {"use": use} if use else {}
