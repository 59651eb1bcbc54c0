"""The spec that adds a survey to a finished run."""

import numpy as np
import pandas as pd

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError
from rangecast.geo.crs import WGS84
from rangecast.intake import locating
from rangecast.intake.visits import Visit, amounts_of, places_of
from rangecast.sdm.deciding.survey_design import visit_worth
from rangecast.workflow.fieldwork.candidates import APPLICABLE, PREDICTION, map_stack
from rangecast.workflow.fieldwork.settings import SheetOptions
from rangecast.workflow.fieldwork.sheets import Survey
from rangecast.workflow.models.model_file import RELATIVE
from rangecast.workflow.results import outputs
from rangecast.workflow.results.result import Result
from rangecast.workflow.spec import Spec

NO_FIND = (
    "The model was not refitted: an integrated model cannot weigh a survey without a find. Add "
    "the sheet again once it holds one."
)


def predicted_at(result: Result, visits: list[Visit]) -> tuple[Floats, Bools]:
    """The map's value, which is NaN off the map, and whether it is an extrapolation."""
    stack = map_stack(result.folder)
    values = stack.values_at(locating.cells_of(*places_of(visits), WGS84, stack.grid))
    return values[PREDICTION], values[APPLICABLE] == 0


def finds_among(visits: list[Visit], result: Result) -> Bools:
    """The visits that met with what the map is the chance of."""
    if (quantity := result.portable.quantity) is None:
        return amounts_of(visits) > 0
    amounts = amounts_of(visits, quantity.classes)
    if quantity.classes:
        return np.asarray(amounts == quantity.rarest)
    efforts = np.array([one.effort or 1 for one in visits])
    return np.asarray(amounts / efforts > (quantity.above or 0))


def refit_spec(result: Result, survey: Survey, options: SheetOptions) -> Spec | None:
    """None if there is to be no refit."""
    if not options.refit:
        return None
    spec, visits = result.spec, survey.visits
    if options.integrate and result.portable.quantity:
        raise InputError(
            "Visits join a survey of amounts or classes as it is. Leave out --integrate."
        )
    if result.summary.output == RELATIVE and result.summary.records.background_drawn:
        worth = _worth(result, visits)
        visits = [one.model_copy(update={"worth": worth}) for one in visits]
    # A row at the same place and date corrects an earlier one.
    latest = {(one.longitude, one.latitude, one.date) for one in visits}
    kept = [v for v in spec.fieldwork.visits if (v.longitude, v.latitude, v.date) not in latest]
    integrated = options.integrate or result.summary.integration is not None
    if integrated and not finds_among(kept + visits, result).any():
        return None
    fieldwork = {
        "species": result.summary.species,
        "visits": [one.model_dump(mode="json") for one in kept + visits],
    }
    return spec.changed(
        {"fieldwork": fieldwork} | ({"integration": {"integrate": True}} if integrated else {})
    )


def _worth(result: Result, visits: list[Visit]) -> float:
    prediction = predicted_at(result, visits)[0]
    rows = pd.read_csv(
        result.folder / outputs.SITES.name, usecols=["presence", "held_out_prediction"]
    )
    sighted, background = (
        rows["held_out_prediction"][rows["presence"] == one].dropna().to_numpy() for one in (1, 0)
    )
    found = finds_among(visits, result)
    return float(f"{visit_worth(found, np.nan_to_num(prediction), sighted, background):.4g}")
