"""Steps that add products and powers, beside the predictors that they are made from."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from rangecast.errors import InputError, listing
from rangecast.sdm.recipes.bench import Bench
from rangecast.sdm.recipes.statistics import mean_and_spread
from rangecast.sdm.recipes.step import Chosen, Step
from rangecast.sdm.recipes.transforms import MOST_DEGREE, Products
from rangecast.sdm.tuning.tunable import Between, Span, one


def _multiply(bench: Bench, terms: Sequence[tuple[str, list[str]]]) -> None:
    bench.make_room(len(terms))
    factors = dict.fromkeys(name for _, own in terms for name in own)
    bench.fill(factors)
    # Raw products of values far from 0 would be nearly collinear with their factors.
    scalings = {
        name: (0.0, 1.0) if bench.feature(name).factor else mean_and_spread(bench.columns[name])
        for name in factors
    }
    named = {bench.new_name(natural): own for natural, own in terms}
    bench.add(Products(centre_and_scale=scalings, terms=named))


class Interactions(Step):
    """Adds the product of each pair of predictors. A dummy-coded one takes part if it is named."""

    model_config = ConfigDict(title="Interactions")
    step: Literal["interactions"] = "interactions"
    predictors: Chosen = ()

    def learn(self, bench: Bench) -> None:
        names = bench.find(self.predictors) or bench.continuous
        if len(names) == 1 and self.predictors:
            raise InputError("It needs at least two predictors. Name another, or none for all.")
        if uncoded := [name for name in names if name in bench.categorical]:
            raise InputError(f"It cannot multiply classes. Dummy-code {listing(uncoded)} first.")
        features = [bench.feature(name) for name in bench.columns]
        groups = [[own for own in features if name in (own.name, own.factor)] for name in names]
        terms = [
            (f"{first.label}_x_{second.label}".replace(" = ", "_"), [first.name, second.name])
            for pair in combinations(groups, 2)
            for first, second in product(*pair)
        ]
        _multiply(bench, terms)


class Polynomials(Step):
    """Adds the squares, and higher powers, of standardised predictors."""

    model_config = ConfigDict(title="Polynomials")
    step: Literal["polynomials"] = "polynomials"
    predictors: Chosen = ()
    degree: Annotated[Span, Between(1, MOST_DEGREE, (1, 3), whole=True)] = Field(
        2, title="Degree", description="The highest power. At 1, nothing is added."
    )

    def learn(self, bench: Bench) -> None:
        powers = product(bench.choose(self.predictors), range(2, one(self.degree) + 1))
        _multiply(bench, [(f"{name}_pow{power}", [name] * power) for name, power in powers])
