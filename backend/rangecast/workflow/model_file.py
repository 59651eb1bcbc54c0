"""`model.zip`: JSON and arrays, never a pickle, so it is safe to open and outlives libraries."""

import io
import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from rangecast import __version__
from rangecast.errors import InputError
from rangecast.intake.predictors import Predictor
from rangecast.sdm.learners import FAMILIES
from rangecast.sdm.model import Model
from rangecast.sdm.recipes import FittedRecipe

FORMAT = 1
MAX_UNPACKED_BYTES = 2**30

Output = Literal["probability of presence", "relative suitability"]


@dataclass(frozen=True)
class PortableModel:
    """A model with what is needed to apply it to other layers or tables."""

    model: Model
    predictors: list[Predictor]
    output: Output
    species: str | None

    @property
    def needed(self) -> list[Predictor]:
        """The predictors that the recipe did not drop."""
        dropped = self.model.recipe.dropped
        return [one for one in self.predictors if one.name not in dropped] or self.predictors


class _Version(BaseModel):
    format: int


class _Manifest(_Version):
    written_by: str
    species: str | None
    output: Output
    threshold: float = Field(ge=0, le=1)
    predictors: list[Predictor] = Field(min_length=1)
    recipe: FittedRecipe
    family: str


def save_model(portable: PortableModel, path: Path) -> None:
    model = portable.model
    manifest = _Manifest(
        format=FORMAT,
        written_by=f"rangecast {__version__}",
        species=portable.species,
        output=portable.output,
        threshold=model.threshold,
        predictors=portable.predictors,
        recipe=model.recipe,
        family=model.learner.family,
    )
    members = {"model.json": manifest.model_dump_json(indent=1).encode()}
    for field in fields(model.learner):
        np.save(buffer := io.BytesIO(), getattr(model.learner, field.name), allow_pickle=False)
        members[f"arrays/{field.name}.npy"] = buffer.getvalue()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def load_model(path: Path) -> PortableModel:
    """Open a `model.zip`, or the one in a result folder."""
    path = path / "model.zip" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"There is no file “{path}”. Give the model.zip that a run wrote.")
    try:
        with zipfile.ZipFile(path) as archive:
            return _unpack(archive, path.name)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, MemoryError):
        raise InputError(
            f"“{path.name}” is not a Rangecast model, or is damaged. Give the model.zip that a "
            "run wrote."
        ) from None


def _unpack(archive: zipfile.ZipFile, label: str) -> PortableModel:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"“{label}” unpacks to over 1 GB, which no model does. Check its source.")
    document = archive.read("model.json")
    if _Version.model_validate_json(document).format > FORMAT:
        raise InputError(f"“{label}” was written by a newer Rangecast. Upgrade to open it.")
    manifest = _Manifest.model_validate_json(document)
    family = FAMILIES[manifest.family]
    arrays = {
        field.name: np.load(
            io.BytesIO(archive.read(f"arrays/{field.name}.npy")), allow_pickle=False
        )
        for field in fields(family)
    }
    learner = family(**arrays)
    # A row through the recipe shows that its steps fit together, and what the learner is given.
    row = {predictor.name: np.zeros(1, np.float32) for predictor in manifest.predictors}
    learner.check(manifest.recipe.matrix(row).shape[1])
    model = Model(manifest.recipe, learner, manifest.threshold)
    return PortableModel(model, manifest.predictors, manifest.output, manifest.species)
