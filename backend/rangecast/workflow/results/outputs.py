"""The files of a result folder."""

from dataclasses import dataclass

from rangecast.sdm.fitting.quantities import MOST_CLASSES, class_form

GEOTIFF = "image/tiff; application=geotiff; profile=cloud-optimized"
SCENARIOS = "scenarios"
_JSON = "application/json"


@dataclass(frozen=True)
class OutputFile:
    name: str
    media_type: str
    description: str
    safe: bool = False
    """Whether it says nothing of where records lie. Sensitive projects withhold it otherwise."""


SUITABILITY = OutputFile("suitability.tif", GEOTIFF, "The prediction for each cell, 0 to 1")
RANGE = OutputFile("range.tif", GEOTIFF, "1 where it reaches the threshold, otherwise 0")
APPLICABILITY = OutputFile("applicability.tif", GEOTIFF, "1 inside the area of applicability")
QUANTITIES = (
    OutputFile("expected.tif", GEOTIFF, "The expected count or amount"),
    OutputFile("lower.tif", GEOTIFF, "The lower limit of its interval"),
    OutputFile("upper.tif", GEOTIFF, "The upper limit of its interval"),
    OutputFile("classes.tif", GEOTIFF, "The likeliest class, numbered from 1"),
    *(
        OutputFile(f"{class_form(code)}.tif", GEOTIFF, f"The probability of class {code + 1}")
        for code in range(MOST_CLASSES)
    ),
)


def _interval(stem: str, what: str) -> tuple[OutputFile, ...]:
    ends = {"_low": "2.5% limit", "_mean": "posterior mean", "_high": "97.5% limit"}
    return tuple(
        OutputFile(f"{stem}{e}.tif", GEOTIFF, f"The {n} of {what}") for e, n in ends.items()
    )


SUITABILITY_INTERVAL = _interval("suitability", "suitability")
SCALE_FREE_INTERVAL = _interval("scale_free", "suitability for one unit of area or effort")
_COUNT_LOW, _, _COUNT_HIGH = _interval("expected", "the expected count")
EXPECTED_INTERVAL = _COUNT_LOW, QUANTITIES[0], _COUNT_HIGH
FIELD = OutputFile("field.tif", GEOTIFF, "What the spatial field adds to the log of intensity")
BIAS = OutputFile("bias.tif", GEOTIFF, "What sampling bias adds to the log of sightings' intensity")
SPREAD = OutputFile("spread.tif", GEOTIFF, "The standard deviation among the folds' fits")
COARSE_SUITABILITY = OutputFile(
    "coarse_suitability.tif", GEOTIFF, "The mean prediction, in cells of 10 km or more", True
)
COARSE_RANGE = OutputFile(
    "coarse_range.tif", GEOTIFF, "The suitable share of each of those cells", True
)
COARSE_APPLICABILITY = OutputFile(
    "coarse_applicability.tif",
    GEOTIFF,
    "The share of each that is inside the area of applicability",
    True,
)
DISAGREEMENT = OutputFile(
    "disagreement.tif", GEOTIFF, "The share of equally good candidates that class a cell otherwise"
)
# Its cuts and ranges are the records' own values, which the layers turn back into places.
MODEL = OutputFile("model.zip", "application/zip", "The model, to apply elsewhere")
FOLD_MODELS = OutputFile("fold_models.zip", "application/zip", "The folds' fits, for their spread")
EXPLANATION = OutputFile("explanation.json", _JSON, "Importance and response curves")
DETAILS = OutputFile("details.json", _JSON, "Coefficients, selection paths and other tables")
# Drawn polygons and filters may say where records lie.
SPEC = OutputFile("spec.json", _JSON, "Every setting, to run it again")
EXCLUDED = OutputFile("excluded.csv", "text/csv", "The rows left out, each with its reason")
FLAGGED = OutputFile("flagged.csv", "text/csv", "The doubtful rows that were kept")
AREA = OutputFile("training_area.geojson", "application/geo+json", "The training area's outline")
SITES = OutputFile("sites.csv", "text/csv", "The rows used, with folds, predictions and residuals")
BLOCKS = OutputFile("blocks.geojson", "application/geo+json", "The spatial blocks and their folds")
ASSESSMENT = OutputFile("assessment.json", _JSON, "Every score, curve and diagnostic", True)
SUMMARY = OutputFile("summary.json", _JSON, "Counts, scores, km² and warnings", True)

# The summary comes last: it is published last, so its presence marks a whole result.
OUTPUTS = {
    file.name: file
    for file in (
        *QUANTITIES,
        SUITABILITY,
        RANGE,
        APPLICABILITY,
        *SUITABILITY_INTERVAL,
        *SCALE_FREE_INTERVAL,
        *EXPECTED_INTERVAL,
        FIELD,
        BIAS,
        SPREAD,
        COARSE_SUITABILITY,
        COARSE_RANGE,
        COARSE_APPLICABILITY,
        DISAGREEMENT,
        MODEL,
        FOLD_MODELS,
        EXPLANATION,
        DETAILS,
        SPEC,
        SITES,
        EXCLUDED,
        FLAGGED,
        AREA,
        BLOCKS,
        ASSESSMENT,
        SUMMARY,
    )
}
