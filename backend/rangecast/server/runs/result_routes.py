"""What a finished run offers: files, charts, folds and predictions."""

from typing import Annotated

import numpy as np
import pandas as pd
from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import FileResponse

from rangecast.errors import counted
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.tables import Table
from rangecast.report.charts import Chart
from rangecast.sdm.listing import Listing
from rangecast.sdm.options import OneOf, Option
from rangecast.server.access import Access, Action
from rangecast.server.audit import service as audit
from rangecast.server.http.dependencies import Held, ThisSite, ViewedRun, on_run
from rangecast.server.http.files import (
    DOWNLOAD,
    UPLOAD_BODY,
    Masked,
    Upload,
    download,
    download_masked,
    upload_by,
)
from rangecast.server.http.points import PointCollection, point_collection
from rangecast.server.runs import schemas
from rangecast.server.runs.service import assessment_of, output_path, summary_of, visible_files
from rangecast.server.runs.tables import Run
from rangecast.server.site import Site
from rangecast.server.tiles.rendering import values_at
from rangecast.workflow.charts.model_tables import model_tables
from rangecast.workflow.charts.summary import run_charts
from rangecast.workflow.fitting.assessment import numbers
from rangecast.workflow.maps.quantity_maps import styles_of
from rangecast.workflow.models.model_file import load_model
from rangecast.workflow.models.prediction import Predicted, predict_rows, predict_table
from rangecast.workflow.results import outputs
from rangecast.workflow.results.model_summary import Details

router = APIRouter(tags=["Results"])
MAX_TABLE_BYTES = 100_000_000
FileName = Annotated[
    str, OneOf({name: Option(name, file.description) for name, file in outputs.OUTPUTS.items()})
]


@router.get("/runs/{run_id}/files/{name}", response_class=FileResponse, responses=DOWNLOAD)
def download_result(
    site: ThisSite, held: ViewedRun, name: FileName, masked: Masked = False
) -> FileResponse:
    """A file of the result. A sensitive project's viewers get only those that are safe."""
    file = outputs.OUTPUTS[name]
    path = output_path(site, held.row, held.access, file)
    if masked:
        return download_masked(site, held.access, path, name, held.row.id)
    return download(site, held.access, path, name, file.media_type, held.row.id)


@router.get("/runs/{run_id}/charts")
def list_charts(site: ThisSite, held: ViewedRun) -> list[Chart]:
    """The result's charts as Vega-Lite, each with its numbers."""
    summary = summary_of(site, held.row, held.access)
    assessment = assessment_of(site, held.row, held.access)
    return run_charts(summary, assessment)


@router.get("/runs/{run_id}/tables")
def list_tables(site: ThisSite, held: ViewedRun) -> list[Listing]:
    """The leaderboard, the equally good candidates and, where it may be seen, `details.json`."""
    tables = model_tables(summary_of(site, held.row, held.access))
    if outputs.DETAILS not in visible_files(held.row, held.access):
        return tables
    path = output_path(site, held.row, held.access, outputs.DETAILS)
    return tables + Details.model_validate_json(path.read_bytes()).tables


@router.get("/runs/{run_id}/sites")
def get_run_sites(site: ThisSite, held: ViewedRun) -> PointCollection:
    """The rows used as GeoJSON, with `presence`, `fold`, `held_out_part` and `residual` in %."""
    sites = pd.read_csv(output_path(site, held.row, held.access, outputs.SITES))
    with site.transaction() as db:
        audit.record(db, held.access, "records.view", held.row.name, held.row.id)
    return point_collection(
        sites["longitude"].to_numpy(),
        sites["latitude"].to_numpy(),
        sites["presence"].to_numpy(bool),
        {name: sites[name].fillna(0).to_numpy() for name in ("fold", "held_out_part")}
        | {"residual": (100 * sites["residual"].fillna(0)).round().to_numpy()},
    )


@router.post("/runs/{run_id}/predictions")
def predict(
    site: ThisSite, held: ViewedRun, body: schemas.PredictionRequest
) -> schemas.Predictions:
    """Predict at once for up to 10,000 points on the map, or rows of predictor values."""
    run, access = held.row, held.access
    summary = summary_of(site, run, access)
    predicted = Predicted(summary.threshold, [])
    if body.points:
        longitude, latitude = np.array(body.points).T
        main = (
            next(iter(styles_of(summary.quantity.response))) if summary.quantity else "suitability"
        )
        path = output_path(site, run, access, outputs.OUTPUTS[f"{main}.tif"])
        values = values_at(path, longitude, latitude)
    else:
        portable = load_model(output_path(site, run, access, outputs.MODEL))
        portable = portable.for_projection() if body.projection else portable
        values, predicted = predict_rows(
            portable, Table.of_rows(body.rows or []), trust_units=body.trust_units
        )
    _note_prediction(site, held, counted(len(values), "point" if body.points else "row"))
    return schemas.Predictions(
        output=summary.quantity.label if summary.quantity else summary.output,
        threshold=predicted.threshold,
        predictions=[None if np.isnan(value) else value for value in values.tolist()],
        more={name: numbers(own, 10) for name, own in predicted.more.items()},
        notes=predicted.notes,
    )


def _note_prediction(site: Site, held: Held[Run], what: str) -> None:
    with site.transaction() as db:
        audit.record(db, held.access, "run.predict", f"{held.row.name}: {what}", held.row.id)


def _access_to_model(held: Annotated[Held[Run], on_run(Action.SEE_LOCATIONS)]) -> Access:
    return held.access


@router.post(
    "/runs/{run_id}/table-predictions",
    response_class=Response,
    responses=DOWNLOAD,
    openapi_extra=UPLOAD_BODY,
)
def predict_for_table(
    site: ThisSite,
    held: ViewedRun,
    upload: Annotated[
        Upload, upload_by(Depends(_access_to_model), lambda _: MAX_TABLE_BYTES, kept=False)
    ],
    projection: Annotated[bool, Query(description=schemas.PROJECTION)] = False,
    trust_units: Annotated[bool, Query(description=schemas.TRUST_UNITS)] = False,
) -> Response:
    """Send a table of up to 100 MB, and get its rows back with a `prediction` column.

    The header `Rangecast-Threshold` gives the threshold of the form that was used.
    """
    portable = load_model(output_path(site, held.row, held.access, outputs.MODEL))
    portable = portable.for_projection() if projection else portable
    with site.storage.scratch() as folder:
        table = read_table(upload.save(folder / "in"), upload.name)
        threshold = predict_table(
            portable, table, folder / "out", trust_units=trust_units
        ).threshold
        _note_prediction(site, held, "a table")
        headers = {
            "Content-Disposition": 'attachment; filename="predictions.csv"',
            "Rangecast-Threshold": repr(threshold),
        }
        return Response((folder / "out").read_bytes(), media_type="text/csv", headers=headers)
