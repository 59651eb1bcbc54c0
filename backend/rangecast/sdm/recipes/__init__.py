"""Steps that prepare predictors. They learn from training rows only.

Every spec imports this package, so SciPy is imported where it is used.
"""

from rangecast.sdm.recipes.classes import DummyCode, IntegerCode, PoolRare
from rangecast.sdm.recipes.expansion import Interactions, Polynomials
from rangecast.sdm.recipes.filters import (
    DropConstant,
    DropCorrelated,
    DropNearConstant,
    Omit,
    Roles,
)
from rangecast.sdm.recipes.fitted import FittedRecipe
from rangecast.sdm.recipes.fitting import Cooked, fit_recipe
from rangecast.sdm.recipes.imbalance import Adasyn, ClassWeights, DownSample, Smote, UpSample
from rangecast.sdm.recipes.imputation import ImputeMean, ImputeMedian, ImputeNeighbours
from rangecast.sdm.recipes.rotation import PrincipalComponents, Whiten
from rangecast.sdm.recipes.scaling import BoxCox, Centre, Log, Range, SquareRoot, Standardise
from rangecast.sdm.recipes.step import Step

STEPS: tuple[type[Step], ...] = (
    *(Roles, ImputeMedian, ImputeMean, ImputeNeighbours),
    *(DropConstant, DropNearConstant, DropCorrelated),
    *(Log, SquareRoot, BoxCox, Centre, Standardise, Range),
    *(PoolRare, DummyCode, IntegerCode),
    *(Interactions, Polynomials, PrincipalComponents, Whiten),
    *(ClassWeights, UpSample, DownSample, Smote, Adasyn),
)
PLAIN_RECIPE = (ImputeMedian(), DropConstant(), DummyCode())
FILTERED_RECIPE = (ImputeMedian(), DropConstant(), DropCorrelated(), Standardise(), DummyCode())

__all__ = [
    "FILTERED_RECIPE", "PLAIN_RECIPE", "STEPS", "Adasyn", "BoxCox", "Centre", "ClassWeights",
    "Cooked", "DownSample", "DropConstant", "DropCorrelated", "DropNearConstant", "DummyCode",
    "FittedRecipe", "ImputeMean", "ImputeMedian", "ImputeNeighbours", "IntegerCode",
    "Interactions", "Log", "Omit", "Polynomials", "PoolRare", "PrincipalComponents", "Range",
    "Roles", "Smote", "SquareRoot", "Standardise", "Step", "UpSample", "Whiten", "fit_recipe",
]  # fmt: skip
