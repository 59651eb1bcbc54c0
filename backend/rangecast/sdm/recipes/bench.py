"""The training rows while a recipe's steps work on them, one after another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rangecast.arrays import Columns
from rangecast.errors import InputError, listing
from rangecast.sdm.listing import Listing
from rangecast.sdm.recipes.fitted import AnyTransform, finite_or_missing
from rangecast.sdm.recipes.statistics import commonest, median
from rangecast.sdm.recipes.transforms import MOST_DERIVED, Fill
from rangecast.sdm.samples.features import EAST, NORTH, Feature
from rangecast.sdm.samples.sample import Sample
from rangecast.sdm.seeds import derive_seed
from rangecast.spelling import name_key


class Bench:
    def __init__(self, sample: Sample, seed: int) -> None:
        # Sorted, so that the order of files or columns cannot change the model.
        columns = {name: finite_or_missing(own) for name, own in sorted(sample.columns.items())}
        self.sample = replace(sample, columns=columns)
        self.categorical = set(sample.categorical) & set(columns)
        self.discrete = set(self.categorical)
        """Columns that stand for classes, however they have been coded since."""
        self.complete: set[str] = set()
        """Columns that can have no gaps, in new data either."""
        self.forced: set[str] = set()
        """Predictors that filters spare, unless they are constant."""
        self.named = [name for name in columns if name not in (EAST, NORTH)]
        """All that a step may name, whether or not it is still there."""
        self.transforms: list[AnyTransform] = []
        self.reasons: dict[str, str] = {}
        self.listings: list[Listing] = []
        self._seed, self._draws, self._derived = seed, 0, 0

    @property
    def columns(self) -> Columns:
        return self.sample.columns

    @property
    def predictors(self) -> list[str]:
        """The columns that are neither indicators nor coordinates."""
        return [name for name in self.named if name in self.columns]

    @property
    def continuous(self) -> list[str]:
        return [name for name in self.predictors if name not in self.categorical]

    def feature(self, name: str) -> Feature:
        return Feature.of(name, self.sample.words)

    def random(self) -> np.random.Generator:
        self._draws += 1
        return np.random.default_rng(derive_seed(self._seed, "recipe", self._draws))

    def find(self, wanted: Iterable[str]) -> list[str]:
        """Names as the data spell them."""
        found = set()
        for name in wanted:
            spellings = [one for one in self.named if name_key(one) == name_key(name)]
            if not spellings:
                raise InputError(
                    f"There is no predictor named {listing([name])}. There are "
                    f"{listing(self.named, 25)}. Correct the name."
                )
            if name not in spellings and len(spellings) > 1:
                raise InputError(f"“{name}” could be {listing(spellings)}. Spell it exactly.")
            found.add(name if name in spellings else spellings[0])
        return [name for name in self.named if name in found]

    def choose(self, wanted: Sequence[str], *, categorical: bool = False) -> list[str]:
        """The wanted predictors that are still there; if none is wanted, all of their kind."""
        names = [name for name in self.find(wanted) or self.named if name in self.columns]
        wrong = [name for name in names if (name in self.categorical) != categorical]
        if wanted and wrong:
            raise InputError(
                f"It takes {'categorical' if categorical else 'continuous'} predictors, which "
                f"rules out {listing(wrong)}. Change its list, or the column roles before it."
            )
        return [name for name in names if name not in wrong]

    def new_name(self, natural: str) -> str:
        name, number = natural, 1
        while name in self.named:
            name = f"{natural}_{(number := number + 1)}"
        self.named.append(name)
        return name

    def make_room(self, count: int) -> None:
        self._derived += count
        if self._derived > MOST_DERIVED:
            raise InputError(
                f"It would bring the derived features to {self._derived:,}, and the limit is "
                f"{MOST_DERIVED}. Give it fewer predictors, or pool rare classes before it."
            )

    def add(self, transform: AnyTransform) -> None:
        if not (made := transform.sources()):
            return
        self.transforms.append(transform)
        self.columns.update(transform.apply(self.columns, made))
        self.complete = transform.complete_after(self.complete)
        if not transform.fills:
            self.discrete = transform.follow(self.discrete)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.columns.pop(name, None)
            self.categorical.discard(name)

    def drop(self, reasons: Mapping[str, str]) -> None:
        self.reasons |= {name: why for name, why in reasons.items() if name in self.columns}
        self.remove(reasons)

    def typical(self, names: Iterable[str]) -> Fill:
        """Medians, and for classes the commonest."""
        return Fill(
            values={
                name: (commonest if name in self.discrete else median)(self.columns[name])
                for name in names
            }
        )

    def fill(self, names: Iterable[str]) -> None:
        """Impute those that no earlier step has."""
        self.add(self.typical(name for name in names if name not in self.complete))

    def show(self, table: Listing) -> None:
        """A repeated step's listing is numbered."""
        earlier = sum(one.id.rstrip("0123456789") == table.id for one in self.listings)
        self.listings.append(
            table.model_copy(update={"id": f"{table.id}{earlier + 1 if earlier else ''}"})
        )
