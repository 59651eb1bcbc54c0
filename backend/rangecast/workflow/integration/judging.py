"""The integrated model beside its alternatives, on each source's held-out rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rangecast.parallel import ordered_map
from rangecast.progress import Progress
from rangecast.sdm.fitting.components import Rows
from rangecast.sdm.folds.plan import Plan, Split
from rangecast.sdm.integrated import scoring
from rangecast.sdm.integrated.fitting import JointFit
from rangecast.sdm.integrated.learning import BACKGROUND, shared_part
from rangecast.sdm.integrated.sources import Source, pooled
from rangecast.sdm.seeds import derive_seed
from rangecast.workflow.fitting.assessment import number
from rangecast.workflow.integration.building import Integrated
from rangecast.workflow.integration.summary import Compared, Spread

# A label, a role, and the sources that are fitted.
Rival = tuple[str, str, list[int]]
# Places are cells' centres, so this rules out the observed cells and no others.
_SAME_PLACE = 1e-6


def compare(
    model: Integrated, plan: Plan, seed: int, threads: int, progress: Progress
) -> list[Compared]:
    integrand = model.integrand
    names = [one.name for one in integrand.templates]
    rivals, observed = _rivals(names), integrand.place[integrand.owner != BACKGROUND]

    def fold(split: Split) -> list[list[scoring.SourceScores] | None]:
        training, held_out = model.sample.split(split.training, split.test)
        prepared = Rows(training, seed).prepared(model.component)
        rows = replace(prepared.training, progress=progress.part(0, 0))
        features, matrix = shared_part(rows.features, rows.matrix)
        seen = integrand.sources(split.training, matrix)
        _, unseen = shared_part(rows.features, prepared.recipe.matrix(held_out.inputs))
        tests = [
            scoring.with_background(one, observed, _SAME_PLACE, derive_seed(seed, "scoring"))
            for one in integrand.sources(split.test, unseen)
        ]

        def scores(role: str, chosen: list[int]) -> list[scoring.SourceScores] | None:
            if not any(seen[at].usable for at in chosen):
                return None
            pool = role == "pooled"
            fit = integrand.fit_to([pooled(seen)], features, rows) if pool else None
            fit = fit or integrand.fit(rows, chosen)
            return [_scored(fit, one) for one in tests]

        return [scores(role, chosen) for _, role, chosen in rivals]

    folds = []
    for found in ordered_map(fold, plan.tests, threads):
        folds.append(found)
        progress(len(folds) / len(plan.tests))
    return [
        Compared(
            label=label,
            role=role,
            sources={
                name: _spreads([one[at].scores if one else {} for one in by_fold])
                for at, name in enumerate(names)
            },
            composite=_spreads([scoring.composite(one) if one else {} for one in by_fold]),
        )
        for (label, role, _), by_fold in zip(rivals, zip(*folds, strict=True), strict=True)
    ]


def _rivals(names: Sequence[str]) -> list[Rival]:
    every = list(range(len(names)))
    found: list[Rival] = [("Integrated", "integrated", every)]
    if len(names) > 2:
        # Of two sources, leaving one out is the other alone.
        found += [(f"Without {names[at]}", "without", every[:at] + every[at + 1 :]) for at in every]
    if len(names) > 1:
        found += [(f"{names[at]} alone", "alone", [at]) for at in every]
        found.append(("Pooled", "pooled", every))
    return found


def _scored(fit: JointFit, test: Source) -> scoring.SourceScores:
    """Sightings are scored by the map, without bias, so that every model is asked the same."""
    joint, sighted = fit.fitted, test.kind == "presence_only"
    if test.name in fit.sources and not sighted:
        expected = joint.expected(test.matrix, fit.sources.index(test.name), test.exposure)
        return scoring.score_source(test, expected)
    ranks = joint.linear(test.matrix) + (0 if sighted else np.log(test.exposure))
    found = scoring.score_source(test, 0.5 + np.arctan(ranks) / np.pi)
    # Without the source's own intercept, a model ranks its sites but cannot give their counts.
    return replace(found, scores=found.scores | dict.fromkeys(scoring.ERROR_SCORES, np.nan))


def _spreads(by_fold: Sequence[dict[str, float]]) -> dict[str, Spread]:
    spreads = {}
    for name in dict.fromkeys(name for one in by_fold for name in one):
        values = np.array([one.get(name, np.nan) for one in by_fold])
        if len(known := values[~np.isnan(values)]):
            spreads[name] = Spread(
                mean=round(float(known.mean()), 5),
                sd=number(known.std(ddof=1)) if len(known) > 1 else None,
                by_fold=list(map(number, values)),
            )
    return spreads
