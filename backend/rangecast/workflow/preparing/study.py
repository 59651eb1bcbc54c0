"""Records joined to their predictors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pyproj import CRS

from rangecast.arrays import Bools, Columns, Ints, take
from rangecast.errors import InputError
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Stack
from rangecast.intake.combining import Finder
from rangecast.intake.predictors import Predictor
from rangecast.intake.records import Records
from rangecast.intake.tables import Table
from rangecast.workflow.integration.sources import Sources
from rangecast.workflow.preparing.areas import WHOLE_LAYERS, Extent
from rangecast.workflow.preparing.landscape import Cells, sample_cells
from rangecast.workflow.preparing.responses import Modelled
from rangecast.workflow.projection.scenarios import Scenario
from rangecast.workflow.projection.settings import Projection
from rangecast.workflow.spec import Spec

MIN_PER_CLASS = 5
MAP_SAMPLE = 4_000


def _nothing_else(name: str = "provinces") -> Table:
    raise InputError(f"“{name}” is not among the inputs.")


@dataclass(frozen=True)
class Inputs:
    """What a spec is applied to."""

    records: Table
    layers: Sequence[Layer] = ()
    find: Finder = _nothing_else
    provinces: Callable[[], Table] = _nothing_else
    predictors: Mapping[str, Predictor] = field(default_factory=dict)
    """A finished model's, by column, whose coding of classes a table must follow."""
    scenarios: Sequence[Scenario] = ()
    projection: Projection = field(default_factory=Projection)
    every_species: Records | None = None
    """The records as a batch has read them already, for all its species."""


@dataclass(frozen=True)
class Study:
    spec: Spec
    inputs: Inputs
    records: Records
    crs: CRS | None
    """Of the records."""
    predictors: list[Predictor]
    columns: Columns
    sites: Ints
    """Equal for records at one place: the cell, where there are layers."""
    period: Ints
    """Which of `stacks` holds each record's layers."""
    stacks: list[Stack] = field(default_factory=list)
    """The whole layers, for each period. They share one grid."""
    bias: Layer | None = None
    truth: Layer | None = None
    training: Extent = field(default_factory=lambda: Extent(None, WHOLE_LAYERS))
    map_stack: Stack | None = None
    map_area: str = WHOLE_LAYERS
    mapped_time: str | None = None
    mapped_period: Sequence[int] = ()
    flagged: dict[str, Ints] = field(default_factory=dict)
    """For each check, the numbers of the rows that it flagged, left out or not."""
    records_lost: dict[str, int] = field(default_factory=dict)
    """For each layer, the records that it lacks although another layer has them."""
    notes: list[str] = field(default_factory=list)
    modelled: Modelled | None = None
    sources: Sources | None = None
    """Of an integrated model."""
    _map_sample: list[Cells] = field(default_factory=list, init=False, compare=False)

    def map_sample(self, threads: int = 1) -> Cells | None:
        """Some of the map's cells. They are drawn once, as that reads much of every layer."""
        if self.map_stack and not self._map_sample:
            self._map_sample.append(sample_cells(self.map_stack, MAP_SAMPLE, threads))
        return self._map_sample[0] if self._map_sample else None

    @property
    def draws_background(self) -> bool:
        return bool(self.records.present.all() or (self.sources and self.sources.sighted))

    def without(self, rows: Bools, reason: str) -> "Study":
        if not rows.any():
            return self
        return replace(
            self,
            records=self.records.without(rows, reason),
            columns=take(self.columns, ~rows),
            sites=self.sites[~rows],
            period=self.period[~rows],
        )

    def without_each(self, reasons: Sequence[tuple[str, Bools]]) -> "Study":
        """A row goes for the first of the reasons that applies."""
        study, kept = self, self.records.present | True
        for reason, rows in reasons:
            study, kept = study.without(rows[kept], reason), kept & ~rows
        return study
