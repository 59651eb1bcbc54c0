"""A simulated species on the user's own layers: its true map, and records sampled from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, model_validator

from rangecast.arrays import Columns, Floats, Ints
from rangecast.errors import InputError
from rangecast.geo.cog import cog_writer
from rangecast.geo.crs import WGS84, transform, wrap_longitude
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Patch, Stack
from rangecast.intake.export import write_table
from rangecast.intake.layers import align
from rangecast.intake.options import Name
from rangecast.progress import SILENT, Progress
from rangecast.sdm.options import OneOf, Option, Settings
from rangecast.sdm.samples.background import draw_background
from rangecast.sdm.samples.space import Space
from rangecast.sdm.samples.virtual import Recovery, Response, abundance_for, occupancy, recovery
from rangecast.sdm.seeds import derive_seed
from rangecast.spelling import tidy
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.preparing.areas import Area, Geography
from rangecast.workflow.preparing.landscape import sample_cells
from rangecast.workflow.preparing.on_layers import named_layer
from rangecast.workflow.preparing.study import Study

_SAMPLED_CELLS, _CANDIDATES = 20_000, 200_000
_CLUSTER_KM = 50
_TRUTH = "\ntruth"
DESIGNS = {
    "sightings": Option("Sightings", "Presences only, as many as asked for."),
    "survey": Option("A survey", "So many sites, each a presence or an absence."),
}


class Simulation(Settings):
    """Its suitability is the product of the responses."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"responses": [{"layer": "temperature"}], "prevalence": 0.2}]
        }
    )
    name: Name = Field("Simulated species", title="Name")
    responses: list[Response] = Field(min_length=1, max_length=20, title="Responses")
    prevalence: float = Field(
        0.2,
        ge=0.001,
        le=0.95,
        title="Prevalence",
        description="The share of the area that it occupies.",
    )
    design: Annotated[str, OneOf(DESIGNS)] = Field("sightings", title="Sampling")
    records: int = Field(300, ge=5, le=1_000_000, title="Records")
    detection: float = Field(
        1,
        ge=0.01,
        le=1,
        title="Detection probability",
        description="Of finding it where it is. It makes a survey's false absences.",
    )
    bias_layer: Name | None = Field(
        None, title="Bias layer", description="Effort is in proportion to it."
    )
    clusters: int | None = Field(
        None,
        ge=1,
        le=10_000,
        title="Clusters",
        description="Effort gathers around so many random places.",
    )
    cluster_km: float = Field(
        _CLUSTER_KM,
        ge=0.001,
        le=20_000,
        title="Cluster size (km)",
        description="The SD of the distance from them.",
    )
    area: Area = Field(
        Area(kind="layers"), title="Area", description="Where it lives and is sampled."
    )
    seed: int = Field(1, ge=0, lt=2**32, title="Seed")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.clusters and self.cluster_km != _CLUSTER_KM:
            raise ValueError("cluster_km needs a number of clusters")
        return self

    @property
    def truth_name(self) -> str:
        return f"Truth of {tidy(self.name)}"[:200]

    @property
    def layer_names(self) -> list[str]:
        return list(
            dict.fromkeys(filter(None, [*(one.layer for one in self.responses), self.bias_layer]))
        )


@dataclass(frozen=True)
class Simulated:
    records: Path
    truth: Path
    resolved: Simulation


def simulate(
    how: Simulation,
    layers: Sequence[Layer],
    geography: Geography,
    folder: Path,
    *,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Simulated:
    named = [
        replace(named_layer(name, layers, "the simulation"), name=name) for name in how.layer_names
    ]
    whole = align(named)[0]
    if whole.grid.crs is None:
        raise InputError("The layers have no CRS, so records cannot be placed on them. Assign one.")
    stack = whole.within(replace(geography, crs=whole.grid.crs).extent(how.area).region)
    if stack is None or not len(cells := sample_cells(stack, _SAMPLED_CELLS, threads)):
        raise InputError("No cell of that area has data in every layer. Choose another (--area).")
    responses = [one.resolved(cells.columns[one.layer]) for one in how.responses]

    def suitability(columns: Columns) -> Floats:
        return np.asarray(np.prod([one.at(columns[one.layer]) for one in responses], axis=0))

    abundance = abundance_for(suitability(cells.columns), how.prevalence)

    def truth(columns: Columns) -> Floats:
        return occupancy(suitability(columns), abundance)

    def mapped(patch: Patch) -> tuple[Patch, Floats]:
        return patch, np.where(patch.complete(), truth(patch.values), np.nan).astype(np.float32)

    with cog_writer(folder / "truth.tif", stack, "true probability of presence") as write:
        for patch, values in stack.scan(mapped, threads=threads, progress=progress.part(0, 0.5)):
            write(patch.window, values)

    random, grid = np.random.default_rng(derive_seed(how.seed, "simulation")), stack.grid
    centres = Space.of(cells.x, cells.y, grid.crs)[
        random.integers(len(cells), size=how.clusters or 0)
    ]

    def effort(patch: Patch, numbers: Ints) -> Floats:
        values = {name: own[patch.complete()] for name, own in patch.values.items()}
        wanted = truth(values) if how.design == "sightings" else np.ones(len(numbers))
        if how.bias_layer:
            wanted = wanted * values[how.bias_layer].clip(0)
        if how.clusters and len(numbers):
            km = Space.of(*grid.centres(numbers), grid.crs).nearest(centres)[0]
            wanted = wanted * np.exp(-((km / how.cluster_km) ** 2) / 2)
        return np.asarray(wanted)

    seed = derive_seed(how.seed, "sites")
    drawn = draw_background(
        stack,
        _CANDIDATES,
        np.empty(0, int),
        seed,
        preference=effort,
        threads=threads,
        progress=progress.part(0.5, 1),
    )
    if not len(drawn.cells):
        raise InputError("No cell has any effort. Check the bias layer, or use larger clusters.")
    rows = random.choice(len(drawn.cells), how.records, p=drawn.weight / drawn.weight.sum())
    down, across = np.divmod(drawn.cells[rows], grid.width) + random.uniform(
        0.05, 0.95, (2, len(rows))
    )
    longitude, latitude = transform(*grid.position(down, across), whole.grid.crs, WGS84)
    table = pd.DataFrame(
        {"species": how.name, "longitude": wrap_longitude(longitude), "latitude": latitude}
    )
    if how.design == "survey":
        found = random.random(len(rows)) < how.detection * truth(drawn.columns)[rows]
        table["presence"] = found.astype(int)
    write_table(table.round(8), folder / "records.csv")
    return Simulated(
        folder / "records.csv",
        folder / "truth.tif",
        how.model_copy(update={"responses": responses}),
    )


def recovery_of(
    study: Study, portable: PortableModel, *, background: bool, threads: int = 1
) -> Recovery | None:
    if study.truth is None or study.map_stack is None:
        return None
    region = study.training.region
    stack = study.stacks[0].within(region, study.training.bounds) if region else study.map_stack
    if stack is None:
        return None
    layers = [*stack.layers, replace(study.truth, name=_TRUTH)]
    cells = sample_cells(
        Stack(layers, stack.grid, stack.region, stack.rule), _SAMPLED_CELLS, threads
    )
    model, columns = (
        portable.model,
        portable.inputs(cells.columns, cells.x, cells.y, stack.grid.crs),
    )
    truth = columns.pop(_TRUTH)
    if not (truth > 0).any() or not (truth < 1).any() or truth.min() < 0 or truth.max() > 1:
        raise InputError(
            f"“{study.truth.name}” is no probability from 0 to 1 in the study's area (--truth)."
        )
    return recovery(model.predict(columns), truth, model.threshold, background=background)
