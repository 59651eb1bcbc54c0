"""The maps of a result folder, and how each is drawn."""

from collections.abc import Collection

from rangecast.workflow.analyses.products import RANGE_CLASSES, Fade, MapFile
from rangecast.workflow.maps.quantity_maps import styles_of
from rangecast.workflow.results import outputs
from rangecast.workflow.results.outputs import OutputFile
from rangecast.workflow.results.summary import Summary

# The folds' fits spread about half as much as bootstrap refits do.
_FOLDS_FADED_AT = 0.1


def result_maps(summary: Summary, files: Collection[OutputFile]) -> list[MapFile]:
    """Each map in the finest form that is among `files`."""
    if summary.map is None:
        return []
    output, sure = summary.output.capitalize(), summary.certainty
    fade = Fade(
        file=outputs.SPREAD.name, label="Spread among the folds' fits", full_at=_FOLDS_FADED_AT
    )
    forms: list[tuple[str, OutputFile, str, dict[str, object]]] = [
        ("suitability", outputs.SUITABILITY, output, {"threshold": summary.threshold}),
        ("suitability", outputs.COARSE_SUITABILITY, f"{output}, coarsened", {}),
        ("range", outputs.RANGE, "Range", {"classes": RANGE_CLASSES}),
        ("range", outputs.COARSE_RANGE, "Share that is suitable", {"palette": "ylgn"}),
        (
            "certainty",
            outputs.SUITABILITY,
            "Certainty",
            {"classes": sure.legend, "cuts": sure.cuts},
        ),
        ("faded", outputs.SUITABILITY, "Faded where unsure", {"fade": fade}),
        ("disagreement", outputs.DISAGREEMENT, "Rivals that disagree", {"palette": "ylorbr"}),
    ]
    if summary.quantity:
        styles = styles_of(summary.quantity.response).items()
        own = [
            (name.replace("_", "-"), outputs.OUTPUTS[f"{name}.tif"], style.pop("title"), style)
            for name, style in styles
        ]
        forms = own[:1] + forms + own[1:]
    masks = (outputs.APPLICABILITY, outputs.COARSE_APPLICABILITY)
    common = {
        "bounds": summary.map.lonlat_bounds,
        "applicability": next((one.name for one in masks if one in files), None),
    }
    maps: dict[str, MapFile] = {}
    for name, file, title, style in forms:
        if file in files and name not in maps and (name != "faded" or outputs.SPREAD in files):
            named = {"name": name, "title": title, "file": file.name}
            maps[name] = MapFile.model_validate(named | common | style)
    for one in summary.integration.maps if summary.integration else []:
        if outputs.OUTPUTS[one.file] in files:
            maps[one.name] = one.model_copy(update=common)
    return list(maps.values())
