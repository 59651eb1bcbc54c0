"""`model.zip`: JSON and arrays, never a pickle, so it is safe to open and outlives libraries."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from pydantic import BaseModel, Field
from pyproj import CRS

from rangecast import __version__
from rangecast.arrays import Columns, Floats
from rangecast.errors import InputError
from rangecast.geo.reading import BLANK
from rangecast.intake.predictors import Predictor
from rangecast.sdm.fitting.experience import Experience
from rangecast.sdm.fitting.model import Model, dropped_by_all
from rangecast.sdm.fitting.procedure import PLACELESS, WITHOUT_PLACE
from rangecast.sdm.fitting.quantities import EXPECTED, Quantity
from rangecast.sdm.novelty.applicability import Yardstick
from rangecast.sdm.samples.features import EAST, NORTH
from rangecast.workflow.models.archives import Archive, opened_archive, write_archive
from rangecast.workflow.models.frame import Frame
from rangecast.workflow.models.stored_models import StoredModels, restored, stored

FORMAT = 1

RELATIVE, PROBABILITY = "relative suitability", "probability of presence"
# One of those two or, for classes and for amounts without zeros, the probability of another event.
Output: TypeAlias = str


@dataclass(frozen=True)
class PortableModel:
    """A model with what is needed to apply it to other layers or tables."""

    model: Model
    predictors: list[Predictor]
    output: Output
    species: str | None
    experience: Experience
    frame: Frame | None = None
    """If the model uses coordinates."""
    others: Mapping[str, Model] = field(default_factory=dict)
    """The forms of `quantity`, and every form without coordinates, by name."""
    quantity: Quantity | None = None

    @property
    def placeless(self) -> Model | None:
        return self.others.get(PLACELESS)

    @property
    def field_alone(self) -> bool:
        """Whether it was fitted without layers, to coordinates only."""
        return self.predictors[0].name == BLANK

    @property
    def explained(self) -> Model:
        """The expected amount if there is one, and otherwise the model itself."""
        return self.others.get(EXPECTED, self.model)

    @property
    def explained_label(self) -> str:
        return self.quantity.label if self.quantity and self.explained.scale else self.output

    def for_projection(self) -> "PortableModel":
        if self.placeless is None:
            return self
        names = self.quantity.forms if self.quantity else []
        others = {name: self.others[name + WITHOUT_PLACE] for name in names}
        return replace(self, model=self.placeless, frame=None, others=others)

    def inputs(self, columns: Columns, x: Floats, y: Floats, crs: CRS | None) -> Columns:
        return columns | self.frame.place(x, y, crs) if self.frame else columns

    @property
    def needed(self) -> list[Predictor]:
        """The predictors that the recipe did not drop."""
        dropped = dropped_by_all([self.model, *self.others.values()])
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
    others: list[str]
    """The names of the forms that follow the model itself."""
    quantity: Quantity | None


def save_model(portable: PortableModel, path: Path) -> None:
    models, arrays = stored([portable.model, *portable.others.values()])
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
        others=list(portable.others),
        quantity=portable.quantity,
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
    model, *forms = restored(manifest.models, archive.array, row)
    others = dict(zip(manifest.others, forms, strict=True))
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
        model,
        manifest.predictors,
        manifest.output,
        manifest.species,
        seen,
        frame,
        others,
        manifest.quantity,
    )
    free, plain = portable.for_projection(), {name: row[name] for name in names}
    free.model.predict(plain)
    if quantity := manifest.quantity:
        quantity.predict(others, row)
        quantity.predict(free.others, plain)
    if set(inputs) != set(names) or not set(seen.yardstick.names) <= set(portable.training):
        raise ValueError("the training rows do not match the predictors")
    return portable
