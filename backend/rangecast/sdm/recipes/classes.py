"""Steps that code categorical predictors."""

from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from rangecast.errors import InputError, listing
from rangecast.sdm.listing import Listing, Row
from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.recipes.statistics import known
from rangecast.sdm.recipes.step import Chosen, Step
from rangecast.sdm.recipes.transforms import MOST_DERIVED, Codes, Indicators, Recode
from rangecast.sdm.samples.features import indicator_name
from rangecast.sdm.tuning.tunable import Between, Span, one


def _classes(bench: Bench, wanted: Chosen) -> dict[str, list[float]]:
    """Imputes first, or a missing class would pass for one that training never saw."""
    names = bench.choose(wanted, categorical=True)
    bench.fill(names)
    return {name: np.unique(bench.columns[name]).tolist() for name in names}


class DummyCode(Step):
    """Turns each class into a 0/1 column. A class that training never saw is 0 in all of them."""

    model_config = ConfigDict(title="Dummy-code classes")
    step: Literal["dummy"] = "dummy"
    predictors: Chosen = ()

    def learn(self, bench: Bench) -> None:
        classes = _classes(bench, self.predictors)
        if crowded := [name for name, codes in classes.items() if len(codes) > MOST_DERIVED]:
            raise InputError(
                f"There are over {MOST_DERIVED} classes in {listing(crowded)}. Treat it as "
                "continuous, or pool its rare classes."
            )
        bench.make_room(sum(map(len, classes.values())))
        bench.add(Indicators(classes=classes))
        bench.remove(classes)


class IntegerCode(Step):
    """Numbers the classes 1, 2, 3… as one continuous column. One that training never saw is 0."""

    model_config = ConfigDict(title="Integer-code classes")
    step: Literal["integer"] = "integer"
    predictors: Chosen = ()

    def learn(self, bench: Bench) -> None:
        codes = {
            name: Codes(old=old, new=list(range(1, len(old) + 1)), otherwise=0)
            for name, old in _classes(bench, self.predictors).items()
        }
        bench.add(Recode(codes=codes))
        bench.categorical -= set(codes)


class PoolRare(Step):
    """Merges rare classes into one, which also takes the classes that training never saw."""

    model_config = ConfigDict(title="Pool rare classes")
    step: Literal["pool_rare"] = "pool_rare"
    predictors: Chosen = ()
    min_share: Annotated[Span, Between(0.001, 0.5, (0.005, 0.1), logarithmic=True)] = Field(
        0.05, title="Smallest share", description="A class in a smaller share of rows is pooled."
    )

    def learn(self, bench: Bench) -> None:
        codes, rows = {}, list[Row]()
        for name in bench.choose(self.predictors, categorical=True):
            old, counts = np.unique(known(bench.columns[name]), return_counts=True)
            if not (rare := counts / counts.sum() < one(self.min_share)).any():
                continue
            pool = -1.0
            while pool in old[~rare]:
                pool -= 1
            new = np.where(rare, pool, old)
            codes[name] = Codes(old=old.tolist(), new=new.tolist(), otherwise=pool)
            rows += [
                {
                    "Class": bench.feature(indicator_name(name, float(code))).label,
                    "Rows": int(count),
                    "Pooled as": bench.feature(indicator_name(name, pool)).label,
                }
                for code, count in zip(old[rare], counts[rare], strict=True)
            ]
        bench.add(Recode(codes=codes))
        if rows:
            caption = "Classes that training never saw join their predictor's pool."
            bench.show(Listing(id="pooled", title="Pooled classes", caption=caption, rows=rows))
