"""Models as JSON and arrays. Members and recipes that they share are stored once."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, NonNegativeInt

from rangecast.arrays import Columns
from rangecast.sdm.fitting.blending import Combination
from rangecast.sdm.fitting.model import Blend, Member, Model
from rangecast.sdm.learners import FAMILIES
from rangecast.sdm.recipes import FittedRecipe
from rangecast.sdm.samples.targets import Scale
from rangecast.workflow.models.archives import opened_archive, write_archive

Arrays = dict[str, NDArray[Any]]
_MOST_MEMBERS = 10_000


class _Member(BaseModel):
    label: str
    recipe: NonNegativeInt
    family: str
    placed: bool


class _Blend(BaseModel):
    parts: list["NonNegativeInt | _Blend"] = Field(min_length=1)
    combination: Combination


class _Form(BaseModel):
    root: NonNegativeInt | _Blend
    threshold: float = Field(ge=0, le=1)
    scale: Scale | None


class StoredModels(BaseModel):
    recipes: list[FittedRecipe]
    members: list[_Member] = Field(max_length=_MOST_MEMBERS)
    forms: list[_Form] = Field(min_length=1)


def save_models(models: Sequence[Model], path: Path) -> None:
    write_archive(path, *stored(models))


def load_models(path: Path, row: Columns) -> list[Model]:
    with opened_archive(path) as archive:
        return restored(StoredModels.model_validate_json(archive.document()), archive.array, row)


def stored(models: Sequence[Model]) -> tuple[StoredModels, Arrays]:
    members = list(dict.fromkeys(member for model in models for member in model.members))
    recipes = {member.recipe.model_dump_json(): member.recipe for member in members}

    def node(part: Member | Blend) -> int | _Blend:
        if isinstance(part, Member):
            return members.index(part)
        return _Blend(parts=list(map(node, part.parts)), combination=part.combination)

    described = [
        _Member(
            label=member.label,
            recipe=list(recipes).index(member.recipe.model_dump_json()),
            family=member.learner.family,
            placed=member.placed,
        )
        for member in members
    ]
    forms = [
        _Form(root=node(model.root), threshold=model.threshold, scale=model.scale)
        for model in models
    ]
    arrays = {
        f"{index}/{field.name}": getattr(member.learner, field.name)
        for index, member in enumerate(members)
        for field in fields(member.learner)
    }
    return StoredModels(recipes=list(recipes.values()), members=described, forms=forms), arrays


def restored(
    document: StoredModels, array: Callable[[str], NDArray[Any]], row: Columns
) -> list[Model]:
    """Raises ValueError or LookupError unless `row` passes through every part."""
    members = []
    for index, member in enumerate(document.members):
        family, recipe = FAMILIES[member.family], document.recipes[member.recipe]
        learner = family(**{field.name: array(f"{index}/{field.name}") for field in fields(family)})
        learner.check(recipe.matrix(row).shape[1])
        members.append(Member(member.label, recipe, learner, member.placed))

    def node(part: int | _Blend) -> Member | Blend:
        if isinstance(part, int):
            return members[part]
        if len(part.combination.weights) != len(part.parts):
            raise ValueError("a blend needs a weight for each part")
        part.combination.apply([np.zeros(1, np.float32)] * len(part.parts))
        return Blend(list(map(node, part.parts)), part.combination)

    return [Model(node(form.root), form.threshold, form.scale) for form in document.forms]
