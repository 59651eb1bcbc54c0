"""What a refit changed: the range, the scores and the verdicts."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rangecast.arrays import Bools, Floats
from rangecast.geo.areas import cell_areas
from rangecast.geo.cog import BYTE_NO_DATA, cog_writer
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import Progress
from rangecast.sdm.listing import Listing, Row
from rangecast.workflow.analyses.products import RANGE_CLASSES, MapClass, MapFile
from rangecast.workflow.fieldwork.candidates import APPLICABLE, PREDICTION, map_stack
from rangecast.workflow.projection.change import Tally
from rangecast.workflow.projection.scenario_maps import CHANGE, GAINED, LOST, NEVER, STABLE
from rangecast.workflow.results import wording
from rangecast.workflow.results.result import Result
from rangecast.workflow.results.summary import Summary

_OLD = "old "
_CLASSES = [
    MapClass(value=NEVER, label="Suitable in neither", colour=RANGE_CLASSES[0].colour),
    MapClass(value=LOST, label="No longer suitable", colour="#d55e00"),
    MapClass(value=STABLE, label="Suitable in both", colour="#004d7a"),
    MapClass(value=GAINED, label="Newly suitable", colour="#56b4e9"),
]


def write_change(
    old: Result, new: Result, folder: Path, threads: int, progress: Progress
) -> tuple[MapFile, Tally]:
    """On the cells that both maps have, each at its own threshold."""
    after, tally = map_stack(new.folder), Tally()
    both = Stack([*after.layers, *map_stack(old.folder, _OLD).layers], after.grid)
    before_from, after_from = old.summary.threshold, new.summary.threshold

    def work(patch: Patch) -> tuple[NDArray[np.uint8], Floats, Bools, Patch]:
        was, is_now = (
            patch.values[_OLD + PREDICTION] >= before_from,
            patch.values[PREDICTION] >= after_from,
        )
        code = np.select([was & is_now, was, is_now], [STABLE, LOST, GAINED], NEVER)
        code = np.where(patch.complete(), code, BYTE_NO_DATA).astype(np.uint8)
        return code, cell_areas(both.grid, patch.window), patch.values[APPLICABLE] == 0, patch

    with cog_writer(folder / CHANGE, both, "change after the survey", dtype="uint8") as write:
        for code, km2, outside, patch in both.scan(work, threads=threads, progress=progress):
            write(patch.window, code)
            tally.add(km2, outside, gain=code == GAINED, loss=code == LOST, stable=code == STABLE)
            common, values = code != BYTE_NO_DATA, patch.values
            # Had the threshold stayed, only these cells would have changed sides.
            crossed = (values[PREDICTION] >= before_from) != (
                values[_OLD + PREDICTION] >= before_from
            )
            tally.add(km2, outside, common=common, crossed=common & crossed)
    title, bounds = "Change in the range", both.grid.lonlat_bounds
    return MapFile(name="change", title=title, file=CHANGE, bounds=bounds, classes=_CLASSES), tally


def _area(summary: Summary) -> tuple[str, float]:
    return (summary.map.area, summary.map.mapped_km2 or 0) if summary.map else ("", 0)


def change_table(tally: Tally, new: Summary) -> Listing:
    parts = {"Newly suitable": "gain", "No longer suitable": "loss", "Suitable in both": "stable"}
    rows: list[Row] = [
        {
            "Change": label,
            "km²": tally.area(key).km2,
            "Extrapolated": wording.percent(tally.area(key).extrapolated),
        }
        for label, key in parts.items()
    ]
    caption = (
        f"Within {_area(new)[0]}. Both maps cover {wording.km2(tally.km2['common'])} of it. "
        "Extrapolation is the new model's. This is a change of estimate, not of habitat."
    )
    return Listing(id="change", title="Change in the range", caption=caption, rows=rows)


def _figures(summary: Summary) -> dict[str, str]:
    scores = summary.performance

    def score(name: str) -> str:
        spread = " ({:.2f} to {:.2f})".format(*ends) if (ends := scores.intervals.get(name)) else ""
        return f"{getattr(scores, name):.2f}{spread}"

    amounts = {
        "Held-out rank correlation": "rank_correlation",
        "Held-out MCC of the classes": "multiclass_mcc",
    }
    return {
        "Presences": f"{summary.records.presences:,}",
        "Held-out AUC": score("auc"),
        "Held-out TSS": score("tss"),
        **{k: score(name) for k, name in amounts.items() if getattr(scores, name) is not None},
        "Threshold": f"{summary.threshold:.3g}",
        "Range": wording.km2(summary.range_km2 or 0),
        "Of it extrapolated": wording.percent(summary.extrapolated_share or 0),
        "Mapped area": wording.km2(_area(summary)[1]),
        **{
            one.label: one.verdict_label
            for one in (summary.fitness.uses if summary.fitness else [])
        },
    }


def comparison_table(old: Summary, new: Summary) -> Listing:
    before = _figures(old)
    rows: list[Row] = [
        {"Figure": name, "Before": before.get(name, "Not assessed"), "After": value}
        for name, value in _figures(new).items()
    ]
    caption = (
        "Each model is scored on its own held-out records, with 95% intervals. These differ, so a "
        f"change within the intervals is no evidence. The range is counted within {_area(new)[0]}."
    )
    return Listing(id="comparison", title="Before and after", caption=caption, rows=rows)


def change_sentences(tally: Tally, old: Summary, new: Summary) -> str:
    gain, loss, crossed = (wording.km2(tally.km2[key]) for key in ("gain", "loss", "crossed"))
    said = (
        f"After refitting, the range is {wording.km2(new.range_km2 or 0)} of {_area(new)[0]}, "
        f"{wording.percent(new.extrapolated_share or 0)} of it extrapolated. It was "
        f"{wording.km2(old.range_km2 or 0)}: {gain} joined it and {loss} left it."
    )
    if not np.allclose([_area(old)[1], _area(new)[1]], tally.km2["common"], rtol=1e-3):
        said += " The mapped area changed too, so that is counted where both maps have cells."
    same_scale = old.output == new.output and bool(old.integration) == bool(new.integration)
    if same_scale and tally.km2["crossed"] < (tally.km2["gain"] + tally.km2["loss"]) / 2:
        said += (
            f" Most of that comes from the threshold, which moved from {old.threshold:.3g} to "
            f"{new.threshold:.3g}: at the old one, {crossed} would change."
        )
    if not (old.fitness and new.fitness):
        return said
    unlike = bool(old.scenarios) and not new.scenarios
    changed = [
        f"{after.label.lower()} is now “{after.verdict_label.lower()}”"
        for before, after in zip(old.fitness.uses, new.fitness.uses, strict=True)
        if before.verdict != after.verdict and not (unlike and after.use == "forecast")
    ]
    if unlike:
        said += (
            " The refit has no scenarios, so its verdict for forecasting is not comparable with "
            "the old one."
        )
    return (
        f"{said} The verdict for {', and for '.join(changed)}."
        if changed
        else f"{said} No {'other ' * unlike}verdict changed."
    )
