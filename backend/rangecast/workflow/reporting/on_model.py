"""What a run can say of how its model was built."""

import numpy as np

from rangecast.errors import counted
from rangecast.sdm.fitting.blending import BLENDS
from rangecast.sdm.fitting.components import Component
from rangecast.sdm.scores.metrics import FOR_CANDIDATES
from rangecast.sdm.tuning.tunable import Dimension, Interval
from rangecast.workflow.reporting.dossier import Dossier
from rangecast.workflow.reporting.members import automatic_blends, members_of, settings_of
from rangecast.workflow.reporting.phrasing import (
    Sentences,
    in_sentence,
    joined,
    series,
    setting,
)
from rangecast.workflow.results.wording import percent

_FIELD = "Matérn field (ν = 1; Lindgren et al. 2011)"
_PRIORS = "penalised-complexity priors (Fuglstad et al. 2019)"
_DESCRIBED = {
    "random_forest": "a random forest (Breiman 2001)",
    "extra_trees": "extremely randomised trees (Geurts et al. 2006)",
    "curves": "an additive logistic model of ridge-penalised splines",
    "small_models": "a sum of one-predictor quadratic logistic models",
    "nearby": "a kernel estimate, from coordinates alone, of the ratio of presences to zeros",
    "brt": "boosted regression trees in XGBoost (Chen & Guestrin 2016)",
    "bart": "Bayesian additive regression trees (Chipman et al. 2010)",
    "gam": "a generalised additive model, smoothed by REML (Wood & Fasiolo 2017)",
    "glm": "a generalised linear model",
    "mars": "multivariate adaptive regression splines (Friedman 1991)",
    "maxent": "Maxent as in maxnet (Phillips et al. 2017)",
}
_AMOUNTS = {
    "counts": "was modelled as a negative binomial count with a log link",
    "poisson": "was modelled as a Poisson count with a log link",
    "continuous": "was modelled with normal errors",
    "delta": "was modelled in two parts: the chance of presence, and ln(1 + amount) where present",
    "classes": "was modelled class by class against the rest, with the chances scaled to sum to 1",
}
_SEARCHES = {
    "anova": "an ANOVA race",
    "space_filling": "a space-filling search",
    "grid": "a grid search",
    "bayes": "a Bayesian search",
}
_CHOICES = {
    "one_se": "the simplest within one standard error of the best mean {}",
    "best": "the one with the best mean {}",
    "aicc": "the one with the lowest AICc",
}


def on_model(run: Dossier) -> Sentences:
    members, joint = members_of(run), run.summary.integration
    blended = _blending(run)
    return {
        "o_algorithms_1": "; ".join(members) or run.summary.model.label,
        "o_algorithms_2": _tuning(run, members),
        "o_algorithms_3": blended or "A single model was fitted, so none was averaged.",
        "m_settings_1": f"{run.summary.model.label}: {settings_of(run.spec.integration)}"
        if joint
        else "; ".join(f"{label}: {settings_of(one.learner)}" for label, one in members.items()),
        "m_settings_2": _beyond_range(run, members),
        "m_estim_1": _coefficients(run),
        "m_selection_1": _tuning(run, members) if run.summary.tuning else "",
        "m_selection_2": blended,
        "m_selection_3": _integrated(run) if joint else _learners(run, members),
        "spatial term": _spatial_term(run),
    }


def _learners(run: Dossier, members: dict[str, Component]) -> str:
    described = list(
        dict.fromkeys(
            _DESCRIBED.get(one.learner.name, in_sentence(one.learner.label))
            for one in members.values()
        )
    )
    quantity, others = run.summary.quantity, run.summary.model.other_species
    response = quantity and quantity.response
    grouped = [label for label in members if label.endswith(" against the group")]
    # A regression's table of coefficients starts with the formula as it was fitted, and the link.
    fitted = (one.caption for one in run.details.tables if one.caption.startswith("~"))
    formula = next(fitted, "").partition(" and the predictors")[0] if len(members) == 1 else ""
    return joined(
        response and f"The response “{response.column}” {_AMOUNTS[response.kind]}.",
        response
        and response.effort_column
        and f"“{response.effort_column}” was an offset for effort.",
        f"The model {'combined' if len(described) > 1 else 'was'} {series(described)}.",
        formula and f"Its formula was {formula.partition('. ')[0].rstrip('.')}.",
        *(
            one
            for one in run.summary.model.reasons
            if one.startswith("Predictions were calibrated")
        ),
        grouped
        and f"To offset uneven effort, {len(grouped)} members took the sites of {others:,} other "
        "species as their background (Phillips et al. 2009).",
        quantity
        and quantity.interval_level
        and f"{quantity.interval_level:.0%} prediction intervals came from boosted quantile "
        "regression, widened by conformal prediction.",
    )


def _integrated(run: Dossier) -> str:
    settings, joint = run.spec.integration, run.summary.integration
    sources = [one.settings for one in joint.sources] if joint else []
    likelihoods = {
        "presence_only": "a Poisson point process for presence-only records",
        "presence_absence": "a complementary log-log model for presence/absence",
        "counts": "a log-linear model for counts",
    }
    effects = "linear effects" if settings.effects == "linear" else "smooth effects (splines)"
    shared = [f"{effects} of the predictors"] * run.has_layers + [f"a {_FIELD}"] * settings.field
    short = f"{settings.range_km:g} km" if settings.range_km else "a twentieth of the diagonal"
    bias = sorted({name for one in sources for name in one.bias_layers or []})
    return joined(
        "The sources were fitted in one likelihood (Isaac et al. 2020), with "
        f"{series(dict.fromkeys(likelihoods[one.kind or ''] for one in sources))}. Each had its "
        f"own intercept, and they shared {series(shared)}.",
        *(
            f"“{one.label}” was scaled by “{one.exposure_column}”."
            for one in sources
            if one.exposure_column not in (None, "none")
        ),
        *(f"“{one.label}” had a weight of {one.weight:g}." for one in sources if one.weight != 1),
        settings.field
        and f"The field had {_PRIORS}, with P(range < {short}) = {settings.range_chance:g} and "
        f"P(SD > {settings.sd:g}) = {settings.sd_chance:g}, and the posterior was found by Laplace "
        "approximation.",
        bias and f"Sampling bias was modelled by {series(bias)}, which the maps leave out.",
        any(one.bias_field for one in sources)
        and "A second field took up uneven effort behind sightings, and the maps leave it out.",
    )


def _blending(run: Dossier) -> str:
    spec, quantity = run.spec, run.summary.quantity
    if run.summary.integration:
        return ""
    if spec.preset != "auto":
        blend = BLENDS[spec.ensemble.method]
        how = f"{blend.label.lower()}: {in_sentence(blend.help).split('. ')[0].rstrip('.')}"
        return f"The members were blended ({how})." if spec.ensemble.members else ""
    plan = automatic_blends(run)[0].plan
    weights = np.array(plan.weights) / np.sum(plan.weights or 1)
    shares = ", ".join(
        f"{in_sentence(one.label)} {percent(weight)}"
        for one, weight in zip(plan.components(), weights, strict=True)
    )
    kind = quantity and quantity.response.kind
    return joined(
        kind in (None, "delta", "classes")
        and f"The members' logits were averaged with fixed weights ({shares})"
        + ", and calibrated on out-of-fold records" * (spec.records.zeros == "absence")
        + ".",
        kind not in (None, "classes")
        and "The members for amounts were weighted by stacking on out-of-fold predictions.",
    )


def _span(along: Dimension) -> str:
    if isinstance(along, Interval):
        return f"{along.low:g} to {along.high:g}"
    return " or ".join(along.values)


def _tuning(run: Dossier, members: dict[str, Component]) -> str:
    if run.summary.integration:
        return "Nothing was tuned: the priors and the data set the model's complexity."
    if not run.summary.tuning:
        return "No setting was tuned by cross-validation."
    asked, said = run.spec.tuning, []
    spaces = {one.label: one.search_space() for one in run.spec.components}
    for one in run.summary.tuning:
        space = spaces.get(one.member.rpartition(": ")[2], {})
        values = (
            f"{name.replace('_', ' ').replace('.', ' ')} {setting(value)}"
            + (f" (from {_span(space[name])})" if name in space else "")
            for name, value in one.parameters.items()
        )
        choice = _CHOICES[asked.select].format(in_sentence(FOR_CANDIDATES[one.metric].label))
        said.append(
            f"{f'For {in_sentence(one.member)}, ' if len(members) > 1 else 'In tuning, '}"
            f"{_SEARCHES.get(asked.search, 'a race')} compared "
            f"{counted(len(one.candidates), 'candidate')} and chose {choice}: {series(values)}."
        )
    return joined(*said)


def _beyond_range(run: Dossier, members: dict[str, Component]) -> str:
    if run.summary.integration:
        return "Effects stay level beyond the training range, and projections leave the field out."
    clamps = {
        n: on for n, one in members.items() if (on := vars(one.learner).get("clamp")) is not None
    }
    level = ("random_forest", "extra_trees", "brt", "lightgbm", "bart", "curves", "small_models")
    flat = [label for label, one in members.items() if one.learner.name in level]
    rest = [n for n, one in members.items() if n not in (*clamps, *flat) and not one.placed]
    return joined(
        *(
            f"{n}: {'clamped to the training range' if on else 'not clamped'}."
            for n, on in clamps.items()
        ),
        flat and f"{series(flat)}: responses stay level beyond the training range.",
        rest and f"{series(rest)}: no setting for extrapolation.",
    )


def _coefficients(run: Dossier) -> str:
    if titles := list(dict.fromkeys(one.title for one in run.details.tables)):
        return f"Estimates are in the run's details.json: {'; '.join(titles)}."
    return "No coefficients are reported. Effects are shown by response curves and importance."


def _spatial_term(run: Dossier) -> str:
    added = "was added, fitted anew in every fold to cross-fitted training errors."
    return {
        "autocovariate": f"A residual autocovariate (after Crase et al. 2012) {added}",
        "field": f"A {_FIELD} with {_PRIORS} {added}",
    }.get(run.spec.spatial.term, "")
