"""The area of applicability beside scikit-learn, on WorldClim, in CPU seconds on one thread."""

from collections.abc import Callable, Mapping
from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA, heading, row
from benchmarks.targets import Gap, compare
from rangecast.arrays import Columns, Floats, Ints, take
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.layers import align
from rangecast.sdm.novelty.applicability import Applicability, fit_yardstick

WINDOW = 262_144


def seconds(work: Callable[[], object], times: int = 3) -> float:
    return min(repeat(work, timer=process_time, number=1, repeat=times))


def our_index(training: Columns, cells: Columns) -> Floats:
    return Applicability(fit_yardstick(training, (), None, None), training).index(cells)


def their_index(training: Columns, cells: Columns) -> Floats:
    known, new = (np.column_stack(list(one.values())).astype(float) for one in (training, cells))
    centre, scale = known.mean(axis=0), known.std(axis=0, ddof=1)
    known, new = (known - centre) / scale, (new - centre) / scale
    mean = pairwise_distances(known).sum() / (len(known) * (len(known) - 1))
    return np.asarray(NearestNeighbors(n_neighbors=1).fit(known).kneighbors(new)[0][:, 0] / mean)


def beside_scikit_learn(land: Columns, sources: Mapping[str, Ints]) -> None:
    random = np.random.default_rng(0)
    eight = dict(list(land.items())[:8])
    everywhere = sources["world"]
    first = everywhere[len(everywhere) // 4 :][:200_000]
    heading("Training", "Cells", "scikit-learn", "Rangecast", "Ratio", "Largest difference")
    for source, rows in sources.items():
        training = take(eight, random.choice(rows, 5000, replace=False))
        for label, order in {"map order": first, "shuffled": random.permutation(first)}.items():
            cells = take(eight, order)
            found, expected = our_index(training, cells), their_index(training, cells)
            gap = Gap("largest difference", np.abs(found - expected).max(), 1e-5)
            theirs = seconds(partial(their_index, training, cells), 2)
            ours = seconds(partial(our_index, training, cells))
            ratio = compare("applicability", f"{source}, {label}", theirs, ours, gap)
            row(source, label, f"{theirs:.2f} s", f"{ours:.3f} s", ratio, f"{gap.size:.0e}")


def over_the_map(land: Columns, sources: Mapping[str, Ints]) -> None:
    random = np.random.default_rng(0)
    everywhere = sources["world"]
    windows = [take(land, everywhere[at : at + WINDOW]) for at in everywhere[::WINDOW]]
    heading("Training", "Folds", "Fit", "Inside", "`inside` per cell", "`index` per cell")
    for source, rows in sources.items():
        training = take(land, np.sort(random.choice(rows, 10_000, replace=False)))
        numbers = np.arange(10_000)
        bands = [(np.delete(numbers, test), test) for test in np.split(numbers, 10)]
        for label, folds in {"none": None, "10 bands": bands}.items():
            fit = partial(fit_yardstick, training, (), None, folds)
            area = Applicability(fit(), training)
            inside = np.concatenate([area.inside(window) for window in windows])
            np.testing.assert_array_equal(inside, area.index(land) <= area.yardstick.threshold)
            costs = (
                sum(seconds(partial(area.inside, window)) for window in windows),
                seconds(partial(area.index, land), 1),
            )
            each = (f"{cost / len(inside) * 1e6:.2f} µs" for cost in costs)
            row(source, label, f"{seconds(fit):.2f} s", f"{inside.mean():.0%}", *each)


def main() -> None:
    stack, _ = align(open_layers([DATA / "worldclim"]))
    patches = list(stack.scan(lambda patch: take(patch.values, patch.complete())))
    land = {name: np.concatenate([patch[name] for patch in patches]) for name in patches[0]}
    everywhere = np.arange(sum(len(next(iter(patch.values()))) for patch in patches))
    # Cells come window by window, so a run of them is one region.
    sources = {"one region": everywhere[len(everywhere) // 2 :][:40_000], "world": everywhere}
    with threadpool_limits(1):
        beside_scikit_learn(land, sources)
        print()
        over_the_map(land, sources)
