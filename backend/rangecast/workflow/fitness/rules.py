"""The one table that turns evidence into verdicts. Its limits are our own heuristics."""

from dataclasses import dataclass
from typing import Literal

from rangecast.workflow.fitness.verdicts import USES, Use, Verdict

# What a value must reach to be suitable, and to be usable with caution. Without the second, the
# rule never calls a result unsuitable.
Limits = tuple[float, float | None]


@dataclass(frozen=True)
class Rule:
    title: str
    measure: str
    good: Literal["high", "low", "yes"]
    limits: tuple[Limits | None, ...]
    """In the order of `USES`; None where it has no bearing."""
    fault: str
    """A few words for a value that falls short."""
    remedy: str

    def allows(self, value: float | None) -> dict[Use, Verdict]:
        own = zip(USES, self.limits, strict=True)
        return {use: self._verdict(value, *limits) for use, limits in own if limits}

    def _verdict(self, value: float | None, suitable: float, usable: float | None) -> Verdict:
        if value is None:
            return "caution"
        sign = -1 if self.good == "low" else 1
        if sign * value >= sign * suitable:
            return "suitable"
        return "caution" if usable is None or sign * value >= sign * usable else "unsuitable"


_BETTER_PREDICTORS = "Add layers that describe what limits the species, or more records."
_ADVISED, _REQUIRED = (1, None), (1, 1)

# Among findings that are equally grave, the earlier is named first.
RULES = {
    "records": Rule(
        "Number of records",
        "Separate places with a presence; or with an absence, or the rarest class, if fewer",
        "high",
        ((20, 5), (50, 15), (50, 25), (100, 30)),
        "too few records",
        "Collect more records, at new places.",
    ),
    "skill": Rule(
        "Skill",
        "Held-out AUC, less the allowance for clustering",
        "high",
        ((0.65, 0.6), (0.7, 0.6), (0.7, 0.65), (0.75, 0.65)),
        "weak skill",
        _BETTER_PREDICTORS,
    ),
    "skill_low": Rule(
        "Certainty of the skill",
        "The low end of its 95% interval, less the same allowance",
        "high",
        ((0.55, 0.51), (0.6, 0.51), (0.6, 0.55), (0.65, 0.55)),
        "uncertain skill",
        "Add records from other parts of the area, so that the test rests on more places.",
    ),
    "amounts": Rule(
        "Skill for amounts",
        "For amounts: the low end of the held-out deviance explained",
        "high",
        ((0.01, None), (0.01, None), (0.1, 0.01), (0.1, 0.01)),
        "amounts poorly predicted",
        "Record survey effort, add layers, or model presence alone.",
    ),
    "classes": Rule(
        "Skill for classes",
        "For classes: the low end of the held-out MCC",
        "high",
        ((0.2, 0.01), (0.3, 0.1), (0.4, 0.2), (0.4, 0.2)),
        "classes poorly told apart",
        "Merge classes that are alike, or add layers that tell them apart.",
    ),
    "null_models": Rule(
        "Null models",
        "If 19 or more were run: the p-value against them",
        "low",
        ((0.05, None), (0.05, 0.05), (0.05, 0.05), (0.05, 0.05)),
        "no better than random records",
        _BETTER_PREDICTORS,
    ),
    "imperfect": Rule(
        "A believable score",
        "The AUC is at most 0.999",
        "yes",
        (_ADVISED,) * 4,
        "a score too good to trust",
        "Check that no predictor gives the answer away, and that the area is not far too large.",
    ),
    "area": Rule(
        "A map with areas",
        "There is a map with a CRS",
        "yes",
        (None, _REQUIRED, None, None),
        "no km² to give",
        "Run it with layers that have a CRS.",
    ),
    "gaps": Rule(
        "Sampling bias",
        "The share of the area that is far from every record",
        "low",
        ((0.3, None), (0.3, None), (0.3, 0.8), (0.3, 0.8)),
        "uneven sampling",
        "Survey the gaps, or map a smaller area. For sightings, draw the background from where "
        "people looked: a target group or a layer of effort.",
    ),
    "apart": Rule(
        "Fairness of the test",
        "Held-out records lie apart from training, or as far from it as the map does",
        "yes",
        (None, _ADVISED, _ADVISED, _REQUIRED),
        "too easy a test",
        "Give the records coordinates, and hold out whole spatial blocks.",
    ),
    "extrapolated": Rule(
        "Extrapolation",
        "The share of the range outside the area of applicability",
        "low",
        ((0.5, None), (0.1, 0.5), (0.1, 0.5), (0.1, 0.3)),
        "much is extrapolated",
        "Map a smaller area, use only the cells that are not hatched, or add records from those.",
    ),
    "beyond": Rule(
        "Range beyond the training area",
        "If training had an outline: the share of the range outside it",
        "low",
        (None, (0.25, None), (0.25, None), None),
        "much lies beyond the training area",
        "Map only the area that the species can reach, such as the training area.",
    ),
    "doubtful": Rule(
        "Quality of records",
        "The share of the records used that a cleaning check flagged",
        "low",
        ((0.3, None), (0.1, 0.5), (0.1, 0.3), (0.1, 0.3)),
        "doubtful records",
        "Look through the flagged records, and leave out those that are wrong.",
    ),
    "sources": Rule(
        "Agreement of the sources",
        "For an integrated model: no source's held-out rows contradict it",
        "yes",
        (None, _ADVISED, _ADVISED, _ADVISED),
        "sources disagree",
        "Check that source's scale and effort, give it less weight, or leave it out.",
    ),
    "overfitting": Rule(
        "Overfitting",
        "Training AUC minus held-out AUC",
        "low",
        (None, (0.3, None), (0.28, 0.4), (0.2, 0.35)),
        "overfitted",
        "Use fewer predictors or a simpler learner, such as a GLM, or add records.",
    ),
    "autocorrelation": Rule(
        "Errors that are alike nearby",
        "Moran's I of the nearest residuals, or 0 if it is not significant",
        "low",
        (None, (0.4, None), (0.3, None), (0.2, None)),
        "something spatial is missing",
        "Look for a missing layer or uneven effort where the errors gather, or add a spatial term.",
    ),
    "refits": Rule(
        "Agreement among refits",
        "Mean overlap of the range with those of the folds' fits",
        "high",
        ((0.5, None), (0.8, 0.5), (0.75, 0.5), (0.8, 0.6)),
        "an unstable map",
        "Add records, or use fewer predictors. Rely most on where the map is sure.",
    ),
    "methods": Rule(
        "Agreement among methods",
        "Mean overlap of the range with those of the ensemble's members",
        "high",
        (None, None, None, (0.75, 0.5)),
        "methods disagree",
        "Use an ensemble of several learners, and compare their forecasts.",
    ),
    "placeless": Rule(
        "Skill without coordinates",
        "If the model uses coordinates: the AUC of the form that projects, less the allowance",
        "high",
        (None, None, None, (0.75, 0.65)),
        "it leans on coordinates",
        _BETTER_PREDICTORS,
    ),
    "scenarios": Rule(
        "Extrapolation in scenarios",
        "If the run has scenarios: the largest extrapolated share of their ranges",
        "low",
        (None, None, None, (0.1, 0.5)),
        "scenarios are extrapolated",
        "Train on the species' whole range, so that the model has seen more conditions.",
    ),
    "transfer": Rule(
        "A test of transfer",
        "It was scored on later times or other environments",
        "yes",
        (None, None, None, _ADVISED),
        "not tested in other conditions",
        "Validate forward in time, or on environmental clusters.",
    ),
}

# Mean errors of the held-out AUC for clustered records, from docs/performance.md.
ALLOWANCES = {
    "sightings": {"neighbours": 0.01, "knndm": 0.09, "apart": 0.15, "random": 0.27},
    "survey": {"neighbours": 0.0, "knndm": 0.0, "apart": 0.02, "random": 0.06},
}
# By either sign of clustering: the value up to which none of it applies, and from which all does.
CLUSTERED = {"gaps": (0.15, 0.4), "autocorrelation": (0.2, 0.5)}


def rules_table() -> str:
    """As Markdown, for docs/fitness.md."""

    def cell(rule: Rule, limits: Limits | None) -> str:
        if limits is None:
            return ""
        if rule.good == "yes":
            return "needed" if limits == _REQUIRED else "advised"
        sign = "≥" if rule.good == "high" else "≤"
        return f"{sign} {limits[0]:g}" + ("" if limits[1] is None else f" ({limits[1]:g})")

    rows = [["Evidence", "Measure", *USES.values()], ["---"] * (2 + len(USES))]
    rows += [
        [rule.title, rule.measure, *(cell(rule, own) for own in rule.limits)]
        for rule in RULES.values()
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
