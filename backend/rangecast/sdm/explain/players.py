"""The inputs among which an explanation divides, and which features each of them makes."""

from collections.abc import Iterable

from rangecast.arrays import Columns
from rangecast.sdm.fitting.model import Model
from rangecast.sdm.recipes import FittedRecipe
from rangecast.sdm.samples.features import EAST, NORTH

PLACE = "\nplace"


def player_of(column: str) -> str:
    return PLACE if column in (EAST, NORTH) else column


def players(model: Model, reference: Columns) -> list[str]:
    """Every predictor, used or not, and then `PLACE` if the model sees coordinates."""
    return [name for name in reference if player_of(name) != PLACE] + [PLACE] * model.placed


def inputs_of(recipes: Iterable[FittedRecipe]) -> list[str]:
    return sorted({name for recipe in recipes for name in recipe.inputs})


def players_by_feature(recipe: FittedRecipe, *, fills: bool = True) -> list[set[str]]:
    """For each of the learner's features, the players that it is made from.

    Without `fills`, those that only help to fill its gaps are left out.
    """
    made = {name: {player_of(name)} for name in recipe.inputs}
    for transform in recipe.transforms:
        if transform.fills and not fills:
            continue
        made |= {
            name: {player for source in sources for player in made.get(source, ())}
            for name, sources in transform.sources().items()
        }
    return [made[name] for name in recipe.features]
