"""`model.zip`: JSON and arrays, never a pickle, so it is safe to open and outlives libraries."""

import io
import zipfile
import zlib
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
from rangecast.sdm.features import EAST, NORTH
from rangecast.sdm.model import Model
from rangecast.workflow.frame import Frame
from rangecast.workflow.stored_models import StoredModels, restored, stored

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


class _Version(BaseModel):
    format: int


class _Manifest(_Version):
    written_by: str
    species: str | None
    output: Output
    predictors: list[Predictor] = Field(min_length=1)
    frame: Frame | None
    models: StoredModels
    """The model and then, if it uses coordinates, its form without them."""


def save_model(portable: PortableModel, path: Path) -> None:
    models, arrays = stored(list(filter(None, [portable.model, portable.placeless])))
    manifest = _Manifest(
        format=FORMAT,
        written_by=f"rangecast {__version__}",
        species=portable.species,
        output=portable.output,
        predictors=portable.predictors,
        frame=portable.frame,
        models=models,
    )
    members = {"model.json": manifest.model_dump_json().encode()}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        members[f"arrays/{name}.npy"] = buffer.getvalue()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


def load_model(path: Path) -> PortableModel:
    """Open a `model.zip`, or the one in a result folder."""
    path = path / "model.zip" if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"There is no file “{path}”. Give the model.zip that a run wrote.")
    try:
        with zipfile.ZipFile(path) as archive:
            return _unpack(archive, path.name)
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, EOFError, MemoryError):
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
    names, frame = [one.name for one in manifest.predictors], manifest.frame
    # A row through each recipe shows that its steps fit together, and what the learner is given.
    row: Columns = {name: np.zeros(1, np.float32) for name in (*names, EAST, NORTH)}
    model, *others = restored(
        manifest.models,
        lambda name: np.load(io.BytesIO(archive.read(f"arrays/{name}.npy")), allow_pickle=False),
        row,
    )
    placeless = others[0] if frame else None
    (placeless or model).predict({name: row[name] for name in names})
    if frame and any(len(frame.conditions[name]) != len(frame.landmarks) for name in names):
        raise ValueError("the landmarks lack their conditions")
    return PortableModel(
        model, manifest.predictors, manifest.output, manifest.species, frame, placeless
    )
