"""Compiling the usual kernels before they are needed: `python -m rangecast.workflow.warming`.

Numba compiles a kernel on its first call and keeps the result on disk. Each step here makes those
calls on a toy. The steps share no kernel, so processes can take them at the same time.
"""

import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from rangecast.parallel import in_processes, usable_cores
from rangecast.sdm.auto import automatic
from rangecast.sdm.explain.shapley import Explainer
from rangecast.sdm.fitting.components import Component, Rows
from rangecast.sdm.fitting.experience import Experience
from rangecast.sdm.fitting.model import Model
from rangecast.sdm.learners.forests import ExtraTrees, Forest
from rangecast.sdm.novelty import search_kernel
from rangecast.sdm.samples.sample import Sample


def _toy() -> Sample:
    random = np.random.default_rng(0)
    a, b, luck = random.random((3, 1000), np.float32)
    return Sample({"a": a, "b": b}, frozenset(), luck < a, np.ones(len(a)), False)


def _use(components: Iterable[Component]) -> None:
    toy = _toy()
    some = toy.take(np.arange(10))
    for component in components:
        model = Model(Rows(toy, 0).fit(component, quick=True)[0], 0.5)
        model.predict(some.columns)
        Explainer(model, some.columns, some.weight).values(some.columns)


def _trees() -> None:
    forest = ExtraTrees(trees=10)
    _use([Component(forest.label, forest, forest.recipe)])


def _curves() -> None:
    members = automatic(_toy(), coordinates=False).plan.components()
    _use(one for one in members if not isinstance(one.learner, Forest))


def _distances() -> None:
    toy = _toy()
    # A factor's classes are measured by another signature of a kernel.
    classes = toy.columns["b"].round()
    toy = replace(toy, columns={**toy.columns, "b": classes}, categorical=frozenset("b"))
    Experience.of(toy, {"a": 1, "b": 1}, []).applicability.inside(toy.columns)


_STEPS: tuple[Callable[[], None], ...] = (_trees, _distances, _curves)


def import_xgboost() -> None:
    """As where scikit-learn is not installed: XGBoost would import it, and most of SciPy with it,
    for estimators that are not used here. No other thread may be importing."""
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        try:
            import xgboost  # noqa: F401
        finally:
            del sys.modules["sklearn"]


def is_first_use() -> bool:
    """Since Rangecast was installed or upgraded, by a kernel that every run needs."""
    cache, source = Path(str(search_kernel.nearest.stats.cache_path)), Path(search_kernel.__file__)
    kept = cache.glob(f"{source.stem}.*.nbi")
    return all(file.stat().st_mtime < source.stat().st_mtime for file in kept)


def compile_kernels(processes: int) -> None:
    """Into the cache. What a process fails to compile is left to its first call."""
    for _ in in_processes(lambda step: step(), _STEPS, processes):
        pass


def warm_up(processes: int) -> None:
    """Load the kernels, as is best done before forking workers."""
    if processes > 1 and is_first_use():
        compile_kernels(processes)
    for step in _STEPS:
        step()


if __name__ == "__main__":
    compile_kernels(usable_cores())
