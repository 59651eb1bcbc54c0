"""The methods text. ODMAP's elements are filled with the same sentences."""

from rangecast.report.odmap import OBJECTIVES
from rangecast.workflow.reporting.dossier import Dossier
from rangecast.workflow.reporting.on_data import on_data, response_types
from rangecast.workflow.reporting.on_model import on_model
from rangecast.workflow.reporting.on_recipes import on_recipes
from rangecast.workflow.reporting.on_results import on_assessment, on_prediction
from rangecast.workflow.reporting.phrasing import Sentences, joined, series

_PARAGRAPHS = {
    "Records": ("aim", "d_bio_6", "d_bio_8", "d_bio_9", "d_bio_12", "zeros"),
    "Predictors and area": (
        *("d_pred_1", "grid", "d_bio_7", "background"),
        *("recipe", "m_preselect_1", "m_multicol_1"),
    ),
    "Model": ("m_selection_3", "m_selection_2", "spatial term", "o_algorithms_2"),
    "Evaluation": ("d_part_2", "scores", "residuals", "d_part_3", "explained"),
    "Prediction": (
        *("p_output_1", "m_threshold_1", "p_output_2", "zones", "p_uncertainty_5"),
        *("p_uncertainty_1", "p_uncertainty_2", "m_estim_2"),
    ),
    "Projection": ("d_proj_6", "d_proj_7", "d_proj_8", "p_uncertainty_4"),
    "Software": ("o_software_1", "protocol"),
}
_LIBRARIES = {"gdal": "GDAL", "numpy": "NumPy", "numba": "Numba", "scipy": "SciPy"}
_LIBRARIES |= {"xgboost": "XGBoost", "lightgbm": "LightGBM", "sklearn": "scikit-learn"}


def sentences_of(run: Dossier) -> Sentences:
    """Keys that are no id of ODMAP's are pieces of the methods text alone."""
    said = on_data(run) | on_recipes(run) | on_model(run) | on_assessment(run) | on_prediction(run)
    summary, versions = run.summary, dict(run.summary.provenance.versions)
    own = versions.pop("rangecast")
    libraries = (f"{_LIBRARIES.get(name, name)} {version}" for name, version in versions.items())
    return said | {
        "aim": f"The distribution of {summary.species or 'the species'} was modelled from "
        f"{series(response_types(run))}{' data' * response_types(run)[-1].startswith('presence')}.",
        "zeros": "" if said["d_bio_10"].startswith("No ") else said["d_bio_10"],
        "background": "" if said["d_bio_11"].startswith("No ") else said["d_bio_11"],
        "grid": said["d_pred_8"],
        "residuals": said["m_depend_1"],
        "explained": joined(
            "Importance was measured by permuting each predictor on held-out records.",
            said["a_plausibility_1"],
        ),
        "protocol": "The ODMAP protocol (Zurell et al. 2020) lists the model's settings.",
        "o_objective_1": OBJECTIVES[run.objective],
        "o_workflow_1": _workflow(run),
        "o_software_1": f"The analysis used Rangecast {own} with the seed {summary.seed}, and "
        f"{series(libraries)}.",
        "d_pred_8": joined(said["d_pred_8"], said["recipe"]),
        "m_depend_1": joined(said["spatial term"], said["m_depend_1"]),
    }


def _workflow(run: Dossier) -> str:
    summary = run.summary
    steps = [
        "checked",
        "joined to the predictors",
        *["compared with background"] * bool(summary.records.background_drawn),
    ]
    return joined(
        f"The records were {series(steps)}. The whole procedure, with any preparation, selection, "
        "tuning and the choice of threshold, was scored on held-out records.",
        f"The model was then fitted to all the data{' and mapped' * bool(summary.map)}.",
        run.projections and "It was projected to other conditions.",
    )


def methods_text(said: Sentences) -> dict[str, str]:
    """Paragraphs, by heading."""
    every = {title: joined(*map(said.get, keys)) for title, keys in _PARAGRAPHS.items()}
    return {title: text for title, text in every.items() if text}
