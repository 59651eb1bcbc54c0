"""A survey's results: how the old model did on them, and what refitting changed."""

from pathlib import Path

import numpy as np
import pandas as pd

from rangecast.arrays import Bools, Floats
from rangecast.errors import counted
from rangecast.intake.export import CSV, write_table
from rangecast.progress import SILENT, Progress
from rangecast.sdm.listing import Listing, Row
from rangecast.sdm.scores.metrics import roc_auc
from rangecast.sdm.scores.scored import Scored
from rangecast.workflow.analyses.products import Attachment, Features, Product
from rangecast.workflow.fieldwork import changes
from rangecast.workflow.fieldwork.field_files import about, copied_map, write_points
from rangecast.workflow.fieldwork.refitting import NO_FIND, finds_among, predicted_at
from rangecast.workflow.fieldwork.settings import SheetOptions
from rangecast.workflow.fieldwork.sheets import Survey
from rangecast.workflow.models.model_file import RELATIVE
from rangecast.workflow.results.result import Result

TABLE, POINTS = "visits.csv", "visits.geojson"
_FEWEST_FOR_AUC = 3
_NOT_RANDOM = (
    "Sites that the model chose are no random test of it. They span a narrow band of predictions, "
    "which lowers the AUC, and their share of finds is not that of the whole area."
)
_SOME_NOISE = (
    "A refit draws its folds and threshold anew, so some change would come without any new visit. "
    "A visit that finds nothing may also have missed the species."
)


def _share(found: Bools) -> str:
    """With Wilson's interval."""
    from scipy.stats import binomtest

    if not len(found):
        return "No such site"
    low, high = binomtest(int(found.sum()), len(found)).proportion_ci(method="wilson")
    return f"{found.sum():,} of {len(found):,} ({low:.0%} to {high:.0%})"


def _auc(found: Bools, prediction: Floats) -> str:
    """With Hanley and McNeil's standard error, on the logit scale."""
    from scipy.special import expit, logit

    finds, misses = int(found.sum()), int((~found).sum())
    if min(finds, misses) < _FEWEST_FOR_AUC:
        return f"Needs {_FEWEST_FOR_AUC} sites with a find and {_FEWEST_FOR_AUC} without"
    auc = roc_auc(Scored(found, prediction, np.ones(len(found)), np.ones(len(found))))
    # A perfect score on a few sites is not a certain one.
    near = float(np.clip(auc, 0.5 / (finds * misses), 1 - 0.5 / (finds * misses)))
    variance = near * (1 - near) + (finds - 1) * (near / (2 - near) - near**2)
    variance += (misses - 1) * (2 * near**2 / (1 + near) - near**2)
    reach = 1.96 * np.sqrt(variance / (finds * misses)) / (near * (1 - near))
    low, high = expit(logit(near) + np.array([-reach, reach]))
    return f"{auc:.2f} ({min(low, auc):.2f} to {max(high, auc):.2f})"


def _test_table(result: Result, found: Bools, prediction: Floats) -> Listing:
    suitable = prediction >= result.summary.threshold
    figures = {
        "Finds where it said suitable": _share(found[suitable]),
        "Finds where it said unsuitable": _share(found[~suitable]),
        "AUC": _auc(found, prediction),
    }
    if result.summary.output != RELATIVE:
        figures["Finds that it expected"] = f"{prediction.sum():.1f}, against {found.sum():,}"
        figures["Brier score"] = f"{np.mean((prediction - found) ** 2):.3f}"
    rows: list[Row] = [{"Figure": name, "Value": value} for name, value in figures.items()]
    caption = f"With 95% intervals that take the visits as independent. {_NOT_RANDOM}"
    return Listing(id="test", title="The old model at these sites", caption=caption, rows=rows)


def _rounded(values: Floats) -> list[float | None]:
    return [None if np.isnan(one) else round(one, 3) for one in values.tolist()]


def _scored(survey: Survey, old: Result, new: Result | None, folder: Path) -> Product:
    visits, found = survey.visits, finds_among(survey.visits, old)
    prediction, outside = predicted_at(old, visits)
    mapped, notes = ~np.isnan(prediction), list(survey.notes)
    if off := int((~mapped).sum()):
        notes.append(f"{counted(off, 'visit')} off the old map could not be scored.")
    columns: dict[str, list[str] | list[float | None]] = {
        "Site": survey.names,
        "Found": [one.found if isinstance(one.found, str) else f"{one.found:g}" for one in visits],
        "Before": _rounded(prediction),
        **({"After": _rounded(predicted_at(new, visits)[0])} if new else {}),
        "Extrapolation": ["Yes" if one else "No" for one in outside],
    }
    rows: list[Row] = [
        dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ]
    places = [(name, v.longitude, v.latitude) for name, v in zip(survey.names, visits, strict=True)]
    sheet = pd.DataFrame(places, columns=["site", "longitude", "latitude"])
    more = {name.lower(): values for name, values in columns.items() if name != "Site"}
    write_table(sheet.join(pd.DataFrame(more)), folder / TABLE)
    caption = f"The old map's {old.summary.output} at each site."
    caption += " The new model has seen these results, so its values test nothing." * bool(new)
    tables = [Listing(id="visits", title="Visits", caption=caption, rows=rows)]
    headline = (
        f"The survey found {about(old)} on {found.sum():,} of {counted(len(visits), 'visit')}."
    )
    if mapped.any():
        tables.insert(0, _test_table(old, found[mapped], prediction[mapped]))
        if old.summary.output != RELATIVE and mapped.all():
            headline += f" The old model expected {prediction.sum():.1f}."
    return Product(
        headline=headline,
        notes=notes,
        maps=[copied_map(old, folder, "old_", "Before the survey")],
        tables=tables,
        attachments=[
            Attachment(file=TABLE, media_type=CSV, description="The visits, with predictions"),
            write_points(places, folder / POINTS),
        ],
        features=Features(file=POINTS, title="Visits", table="visits"),
    )


def report_survey(
    survey: Survey,
    options: SheetOptions,
    old: Result,
    new: Result | None,
    folder: Path,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Product:
    """`new` is the run of `refit_spec`, if there was one."""
    product = _scored(survey, old, new, folder)
    if new:
        change, tally = changes.write_change(old, new, folder, threads, progress)
        product.headline += f" {changes.change_sentences(tally, old.summary, new.summary)}"
        product.maps = [change, *product.maps, copied_map(new, folder, "new_", "After the survey")]
        product.tables[:0] = [
            changes.comparison_table(old.summary, new.summary),
            changes.change_table(tally, new.summary),
        ]
        product.notes += [one for one in new.summary.warnings if "urvey visit" in one]
        if new.summary.integration and not old.summary.integration:
            product.notes.append("The new model is an integrated one, so its method changed too.")
        product.notes.append(_SOME_NOISE)
    elif options.refit:
        product.headline += f" {NO_FIND}"
    product.write(folder)
    return product
