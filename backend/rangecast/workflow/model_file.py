"""`model.zip`: JSON and arrays, never a pickle, so it is safe to open and outlives libraries."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from pyproj import CRS

from rangecast import __version__
from rangecast.arrays import Columns, Floats
from rangecast.errors import InputError
from rangecast.intake.predictors import Predictor
from rangecast.sdm.experience import Experience
from rangecast.sdm.features import EAST, NORTH
from rangecast.sdm.model import Model
from rangecast.sdm.novelty.applicability import Yardstick
from rangecast.workflow.archives import Archive, opened_archive, write_archive
from rangecast.workflow.frame import Frame
from rangecast.workflow.stored_models import StoredModels, restored, stored

FORMAT = 1

Output = Literal["probability of presence", "relative suitability"]


@dataclass(frozen=True)
class PortableModel:
    """A model with what is needed to apply it to other layers or tables."""

    model: Model
    predictors: list[Predictor]
    output: Output
    species: str | None
    experience: Experience
    frame: Frame | None = None
    placeless: Model | None = None
    """These two are there if the model uses coordinates."""

    def for_projection(self) -> "PortableModel":
        return replace(self, model=self.placeless or self.model, frame=None, placeless=None)

    def inputs(self, columns: Columns, x: Floats, y: Floats, crs: CRS | None) -> Columns:
        return columns | self.frame.place(x, y, crs) if self.frame else columns

    @property
    def needed(self) -> list[Predictor]:
        """The predictors that the recipe did not drop."""
        dropped = self.model.dropped
        return [one for one in self.predictors if one.name not in dropped] or self.predictors

    @property
    def training(self) -> Columns:
        """Those predictors in the rows that it remembers."""
        return {one.name: self.experience.columns[one.name] for one in self.needed}

    @property
    def categorical(self) -> set[str]:
        return {one.name for one in self.predictors if one.kind == "categorical"}


class _Version(BaseModel):
    format: int


class _Manifest(_Version):
    written_by: str
    species: str | None
    output: Output
    predictors: list[Predictor] = Field(min_length=1)
    frame: Frame | None
    yardstick: Yardstick
    remembered: list[str]
    """The columns of `training.npy`, which ends with presence and weight."""
    models: StoredModels
    """The model and then, if it uses coordinates, its form without them."""


def save_model(portable: PortableModel, path: Path) -> None:
    models, arrays = stored(list(filter(None, [portable.model, portable.placeless])))
    seen = portable.experience
    inputs = seen.columns | (seen.place if portable.frame else {})
    manifest = _Manifest(
        format=FORMAT,
        written_by=f"rangecast {__version__}",
        species=portable.species,
        output=portable.output,
        predictors=portable.predictors,
        frame=portable.frame,
        yardstick=seen.yardstick,
        remembered=list(inputs),
        models=models,
    )
    arrays["training"] = np.array([*inputs.values(), seen.present, seen.weight], np.float32)
    write_archive(path, manifest, arrays)


def load_model(path: Path) -> PortableModel:
    """Open a `model.zip`, or the one in a result folder."""
    path = path / "model.zip" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"There is no file “{path}”. Give the model.zip that a run wrote.")
    with opened_archive(path) as archive:
        return _unpack(archive, path.name)


def _unpack(archive: Archive, label: str) -> PortableModel:
    document = archive.document()
    if _Version.model_validate_json(document).format > FORMAT:
        raise InputError(f"“{label}” was written by a newer Rangecast. Upgrade to open it.")
    manifest = _Manifest.model_validate_json(document)
    names, frame = [one.name for one in manifest.predictors], manifest.frame
    # A row through each recipe shows that its steps fit together, and what the learner is given.
    row: Columns = {name: np.zeros(1, np.float32) for name in (*names, EAST, NORTH)}
    model, *others = restored(manifest.models, archive.array, row)
    placeless = others[0] if frame else None
    (placeless or model).predict({name: row[name] for name in names})
    if frame and any(len(frame.conditions[name]) != len(frame.landmarks) for name in names):
        raise ValueError("the landmarks lack their conditions")
    if frame:
        frame.check()
    *values, present, weight = archive.array("training").astype(np.float32)
    inputs = dict(zip(manifest.remembered, values, strict=True))
    place = {name: inputs.pop(name) for name in (EAST, NORTH) if frame}
    if present.ndim != 1 or not len(present) or not (np.isfinite(weight) & (weight > 0)).all():
        raise ValueError("the training rows are damaged")
    if np.isinf(values).any() or len(np.unique(present > 0)) < 2:
        raise ValueError("the training rows are none that a run could have used")
    seen = Experience(inputs, place, present > 0, weight, manifest.yardstick)
    portable = PortableModel(
        model, manifest.predictors, manifest.output, manifest.species, seen, frame, placeless
    )
    if set(inputs) != set(names) or not set(seen.yardstick.names) <= set(portable.training):
        raise ValueError("the training rows do not match the predictors")
    return portable
