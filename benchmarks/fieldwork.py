"""Which survey sites improve a model most, and how a survey should join sightings.

Each seed makes a landscape, a species, and records that favour one side of it. Each method then
picks sites, the species is looked for there, and the model is refitted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import expit, logit

from benchmarks.common import heading, row
from rangecast.arrays import Bools, Columns, Floats, Ints, take
from rangecast.sdm.deciding.survey_design import Predicted, highest, most_informative, visit_worth
from rangecast.sdm.fitting.components import Rows
from rangecast.sdm.fitting.model import Model
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.scores.metrics import roc_auc
from rangecast.sdm.scores.scored import Scored
from rangecast.workflow.spec import Spec

SIDE, SEEDS, VISITS, SPACING = 60, 100, 30, 3
RECORDS = {"survey": 80, "sightings": 30}
BACKGROUND = 600
LEARNERS = {"GLM": {"name": "glm"}, "Forest": {"name": "random_forest", "trees": 150}}
POINTS = np.column_stack(np.divmod(np.arange(SIDE**2), SIDE)).astype(float)


@dataclass(frozen=True)
class World:
    layers: Columns
    truth: Floats
    occupied: Bools
    sample: Sample
    learner: str
    seed: int

    def map(self, sample: Sample) -> Floats:
        (component,) = Spec.model_validate({"learner": LEARNERS[self.learner]}).components
        return Model(Rows(sample, self.seed).fit(component, quick=True)[0], 0.5).predict(
            self.layers
        )

    def true_auc(self, prediction: Floats) -> float:
        """Over every cell, each as a presence and an absence by its true chance."""
        weight = np.append(self.truth, 1 - self.truth)
        present = np.arange(len(weight)) < len(self.truth)
        return roc_auc(Scored(present, np.tile(prediction, 2), weight, weight))

    def added(self, cells: Ints, present: Bools, weight: Floats) -> Sample:
        old, new = self.sample, take(self.layers, cells)
        return replace(
            old,
            columns={name: np.append(old.columns[name], new[name]) for name in new},
            present=np.append(old.present, present),
            weight=np.append(old.weight, weight),
        )


def world_of(seed: int, kind: str, learner: str) -> tuple[World, Ints]:
    """Also the cell of each training row."""
    random = np.random.default_rng(seed)
    fields = [gaussian_filter(random.normal(size=(SIDE, SIDE)), 4).ravel() for _ in range(5)]
    a, b, c, *_ = z = [(one - one.mean()) / one.std() for one in fields]
    # A step, a bell and an interaction, so that no quadratic is the truth.
    bell = np.exp(-((b - random.uniform(-1, 1)) ** 2))
    truth = expit(-3 + 2.2 * np.tanh(1.5 * a) + 3 * bell + random.uniform(-1, 1) * c * (1 + a / 2))
    effort = np.exp(-3 * POINTS[:, 1] / SIDE) * (truth if kind == "sightings" else 1)
    cells = random.choice(SIDE**2, RECORDS[kind], replace=False, p=effort / effort.sum())
    occupied = random.random(SIDE**2) < truth
    present = occupied[cells]
    if kind == "sightings":
        cells = np.append(cells, random.choice(SIDE**2, BACKGROUND, replace=False))
        present = np.arange(len(cells)) < RECORDS[kind]
    layers = {f"x{at}": one.astype(np.float32) for at, one in enumerate(z)}
    sample = Sample(
        take(layers, cells), frozenset(), present, np.ones(len(cells)), kind != "survey"
    )
    return World(layers, truth, occupied, sample, learner, seed), cells


def methods(world: World, cells: Ints, before: Floats) -> dict[str, Callable[[], Iterator[int]]]:
    sample, random = world.sample, np.random.default_rng(world.seed)
    everywhere, values = Predicted(world.layers, before), np.column_stack([*world.layers.values()])
    seen = values[cells[sample.present | (not sample.background)]]
    weight = sample.loss_weight / sample.loss_weight[sample.present].mean()
    unlike = np.linalg.norm(values[:, None] - seen, axis=2).min(axis=1)
    return {
        "Random": lambda: highest(random.random(len(before)), POINTS, SPACING),
        "Most suitable": lambda: highest(before, POINTS, SPACING),
        "Nearest to 0.5": lambda: highest(
            -np.abs(logit(before.clip(1e-6, 1 - 1e-6))), POINTS, SPACING
        ),
        "Least like the records": lambda: highest(unlike, POINTS, SPACING),
        "Least variance": lambda: most_informative(
            everywhere,
            POINTS,
            SPACING,
            training=Predicted(sample.columns, before[cells]),
            weight=weight,
            landscape=everywhere,
            categorical=(),
        ),
    }


def refitted(world: World, cells: Ints, before: Floats, sites: Ints, *, effort: bool) -> Floats:
    found, sample = world.occupied[sites], world.sample
    if not sample.background:
        return world.map(world.added(sites, found, np.ones(len(sites))))
    own = before[cells]
    worth = visit_worth(found, before[sites], own[sample.present], own[~sample.present])
    finds, searched = sites[found], sites[: len(sites) * effort]
    weight = np.full(len(searched), worth * BACKGROUND / sample.presences)
    rows = np.append(finds, searched)
    present = np.arange(len(rows)) < len(finds)
    return world.map(world.added(rows, present, np.append(np.ones(len(finds)), weight)))


def gains(kind: str, learner: str, seeds: int = SEEDS) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {}
    for seed in range(seeds):
        world, cells = world_of(seed, kind, learner)
        start = world.true_auc(before := world.map(world.sample))
        for name, choose in methods(world, cells, before).items():
            sites = np.fromiter(islice(choose(), VISITS), int)
            both = kind == "sightings" and name in ("Most suitable", "Least variance")
            for effort in (True, False)[: 1 + both]:
                after = world.true_auc(refitted(world, cells, before, sites, effort=effort))
                found.setdefault(name + ", finds only" * (not effort), []).append(after - start)
    return found


def main() -> None:
    heading("Records", "Learner", "Sites", "Gain in true AUC", "Over random ± SE", "Seeds won")
    for kind in RECORDS:
        for learner in LEARNERS:
            found = gains(kind, learner)
            for name, own in found.items():
                lead = np.subtract(own, found["Random"])
                error = lead.std(ddof=1) / np.sqrt(SEEDS)
                won = f"{(lead > 0).sum()} of {SEEDS}"
                row(
                    kind,
                    learner,
                    name,
                    f"{np.mean(own):+.4f}",
                    f"{lead.mean():+.4f} ± {error:.4f}",
                    won,
                )


if __name__ == "__main__":
    main()
