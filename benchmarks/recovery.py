"""Whether the integrated model recovers what was simulated, over many seeds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.common import heading, row
from benchmarks.integrated import DEFAULT, terms
from devtools.integrated_world import EFFECTS, RANGE_KM, SD, SURVEY_INTERCEPT, simulate
from rangecast.sdm.integrated.fitting import fit_integrated
from rangecast.sdm.integrated.sources import pooled

SEEDS = 100


def main(seeds: int = SEEDS) -> None:
    truths = EFFECTS | {"Intercept of survey": SURVEY_INTERCEPT}
    truths |= {"Field range (km)": RANGE_KM, "Field SD": SD}
    tables, errors, covered = [], [], []
    for seed in range(seeds):
        world = simulate(seed)
        sources = [world.sightings, world.survey]
        rivals = {
            "Integrated": sources,
            "Pooled": [pooled(sources)],
            "Survey alone": [world.survey],
            "Sightings alone": [replace(world.sightings, bias=())],
            "Sightings alone, with the bias covariate": [world.sightings],
            "Integrated, with a bias field for the covariate": [
                replace(world.sightings, bias=(), bias_field=True),
                world.survey,
            ],
        }
        fits = {name: fit_integrated(own, world.study, DEFAULT) for name, own in rivals.items()}
        gaps = {name: fit.fitted.linear(world.cells) - world.truth for name, fit in fits.items()}
        errors.append({name: gap.std() for name, gap in gaps.items()})
        tables.append(terms(fits["Integrated"]))
        sd = fits["Integrated"].fitted.sd(world.cells)
        covered.append(np.mean(np.abs(gaps["Integrated"] - SURVEY_INTERCEPT) < 1.96 * sd))

    heading(
        f"Over {seeds} seeds", "Truth", "Mean estimate", "SD of estimates", "95% intervals cover"
    )
    for term, truth in truths.items():
        found = pd.concat(tables).loc[[term]]
        inside, middle = (found["2.5%"] < truth) & (truth < found["97.5%"]), found["50%"]
        row(term, truth, f"{middle.mean():.3f}", f"{middle.std():.3f}", f"{inside.mean():.0%}")
    row("The map's cells", "", "", "", f"{np.mean(covered):.0%}")
    print()
    heading("Model", "RMSE of centred log intensity", "Seeds where Integrated is closer")
    error = pd.DataFrame(errors)
    for name in error:
        row(name, f"{error[name].mean():.3f}", (error["Integrated"] < error[name]).sum())
    if error.mean().idxmin() != "Integrated":
        raise SystemExit("The integrated map is not the closest to the truth.")
