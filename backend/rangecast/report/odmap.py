"""The elements of ODMAP 1.0 (Zurell et al. 2020), with the ids and names of its own CSV."""

from collections.abc import Iterator
from dataclasses import dataclass

OBJECTIVES = {
    "explain": "Inference and explanation",
    "map": "Mapping and interpolation",
    "forecast": "Forecast and transfer",
}
_SECTIONS = {"o": "Overview", "d": "Data", "m": "Model", "a": "Assessment", "p": "Prediction"}
_APPLIES = {"": tuple(OBJECTIVES), "M": ("map", "forecast"), "F": ("forecast",)}
_RAW = "Spatial extent|Spatial resolution"
# After a name, ? marks an optional element, :M one for maps and forecasts, :F one for forecasts.
# ODMAP lists four elements of the transfer data for every objective, although only a forecast
# has any. The space after "Contact" is in its CSV, and its import matches on it.
_SUBSECTIONS = {
    "o_authorship": ("Authorship", "Study title|Author names|Contact |Study link"),
    "o_objective": ("Model objective", "Model objective|Target output:M"),
    "o_taxon": ("Focal Taxon", "Focal Taxon"),
    "o_location": ("Location", "Location"),
    "o_scale": ("Scale of Analysis", f"{_RAW}?|Temporal extent|Temporal resolution?|Boundary"),
    "o_bio": ("Biodiversity data", "Observation type|Response data type"),
    "o_predictors": ("Predictors", "Predictor types"),
    "o_concept": ("Hypotheses", "Hypotheses"),
    "o_assumptions": ("Assumptions", "Model assumptions"),
    "o_algorithms": ("Algorithms", "Modelling techniques|Model complexity|Model averaging"),
    "o_workflow": ("Workflow", "Model workflow"),
    "o_software": ("Software", "Software|Code availability|Data availability"),
    "d_bio": (
        "Biodiversity data",
        "Taxon names|Taxonomic reference system|Ecological level|Data sources|Sampling design|"
        "Sample size|Clipping?|Scaling?|Cleaning?|Absence data|Background data|Errors and biases?",
    ),
    "d_part": ("Data partitioning", "Training data:M|Validation data:M|Test data?:M"),
    "d_pred": (
        "Predictor variables",
        f"Predictor variables|Data sources|{_RAW}|Coordinate reference system|Temporal extent|"
        "Temporal resolution?|Data processing?|Errors and biases?|Dimension reduction?",
    ),
    "d_proj": (
        "Transfer data",
        "Data sources:F|Spatial extent:F|Spatial resolution:F|Temporal extent:F|"
        "Temporal resolution?:F|Models and scenarios:F|Data processing?:F|"
        "Quantification of Novelty:F",
    ),
    "m_preselect": ("Variable pre-selection", "Variable pre-selection?"),
    "m_multicol": ("Multicollinearity", "Multicollinearity"),
    "m_settings": ("Model settings", "Model settings (fitting)|Model settings (extrapolation):F"),
    "m_estim": ("Model estimates", "Coefficients|Parameter uncertainty?|Variable importance?"),
    "m_selection": (
        "Model selection - model averaging - ensembles",
        "Model selection?|Model averaging?|Model ensembles?",
    ),
    "m_depend": (
        "Analysis and Correction of non-independence",
        "Spatial autocorrelation|Temporal autocorrelation?|Nested data?",
    ),
    "m_threshold": ("Threshold selection", "Threshold selection:M"),
    "a_perform": (
        "Performance statistics",
        "Performance on training data|Performance on validation data:M|Performance on test data:M",
    ),
    "a_plausibility": ("Plausibility check", "Response shapes|Expert judgement:M"),
    "p_output": ("Prediction output", "Prediction unit:M|Post-processing?:M"),
    "p_uncertainty": (
        "Uncertainty quantification",
        "Algorithmic uncertainty?:M|Input data uncertainty?:M|Parameter uncertainty?:M|"
        "Scenario uncertainty:F|Novel environments:F",
    ),
}
_EXTENT = "As west, east, south, north, such as -70, -35, -30, 5."
# What a person knows better than the run. An answer replaces whatever the run suggests.
QUESTIONS = {
    "o_authorship_1": "It becomes the report's title.",
    "o_authorship_2": "First and last names, with semicolons between people.",
    "o_authorship_3": "An e-mail address.",
    "o_authorship_4": "A DOI or a web address, or “Not published”.",
    "o_taxon_1": "The species or group that was studied.",
    "o_location_1": "The region, in words.",
    "o_scale_1": _EXTENT,
    "o_scale_3": "The years that the records cover.",
    "o_scale_4": "Such as daily, or one visit a year.",
    "o_scale_5": "Is the study area's edge a rectangle, natural or political?",
    "o_bio_1": "Such as field survey, citizen science or GPS tracking.",
    "o_predictors_1": "Such as climatic, topographic, edaphic or habitat.",
    "o_concept_1": "What you expect to limit the species, and why.",
    "o_assumptions_1": "Such as that it has reached every suitable place.",
    "o_software_2": "Where others can get this run's settings or its bundle.",
    "o_software_3": "Where others can get the records and layers, or why they cannot.",
    "d_bio_1": "Scientific names, with any synonyms that were merged.",
    "d_bio_2": "The checklist that the names follow.",
    "d_bio_3": "Such as individuals, populations or species.",
    "d_bio_4": "Who collected or published the records, with a DOI and the date of access.",
    "d_bio_5": "How places and times were chosen, such as opportunistic or stratified.",
    "d_pred_2": "Who published each predictor, and which version this is.",
    "d_pred_3": _EXTENT,
    "d_pred_4": "Of the predictors as they were published.",
    "d_pred_5": "Such as EPSG:4326.",
    "d_pred_6": "The years that the predictors describe.",
    "d_pred_7": "Such as monthly means.",
    "d_pred_9": "Known errors of the predictors.",
    "d_proj_1": "Who published the layers of the scenarios or the other region.",
    "d_proj_2": _EXTENT,
    "d_proj_3": "Of those layers as they were published.",
    "d_proj_4": "The years that those layers describe.",
    "d_proj_5": "Such as 20-year means.",
}
EXTENTS = frozenset(name for name, hint in QUESTIONS.items() if hint == _EXTENT)
# ODMAP's own form reads these as lists or choices, so no prose may be added to them.
FIXED = frozenset(("o_objective_1", "o_algorithms_1", "m_settings_1"))


@dataclass(frozen=True)
class Element:
    id: str
    section: str
    subsection: str
    name: str
    optional: bool
    objectives: tuple[str, ...]


def _elements() -> Iterator[Element]:
    for prefix, (subsection, marked) in _SUBSECTIONS.items():
        for number, one in enumerate(marked.split("|"), 1):
            name, _, applies = one.partition(":")
            where = f"{prefix}_{number}", _SECTIONS[prefix[0]], subsection
            yield Element(*where, name.removesuffix("?"), name.endswith("?"), _APPLIES[applies])


ELEMENTS = {one.id: one for one in _elements()}
