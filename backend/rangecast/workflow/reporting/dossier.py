"""Everything that a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rangecast.errors import InputError
from rangecast.geo.grid import Grid
from rangecast.intake.layers import read_layers
from rangecast.workflow.analyses.products import MANIFEST, Product
from rangecast.workflow.fitness.reviews import Review
from rangecast.workflow.fitting.assessment import Assessment
from rangecast.workflow.projection.results import ProjectionResult
from rangecast.workflow.results import outputs
from rangecast.workflow.results.documents import read_assessment, read_details
from rangecast.workflow.results.model_summary import Details
from rangecast.workflow.results.result import Result
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.spec import Spec

# In the order of the report.
TITLES = {
    "zones": "Zones",
    "projection": "Other times and places",
    "uncertainty": "Uncertainty",
    "novelty": "Extrapolation",
    "shapley": "What decides where",
    "survey_sites": "Where to survey",
    "survey_results": "Survey results",
}
# These only give the result another form.
EXPORTS = ("report", "bundle", "figure", "polygons")
MOST_ANALYSES = 20


@dataclass(frozen=True)
class Analysis:
    kind: str
    folder: Path
    product: Product

    @classmethod
    def at(cls, folder: Path, kind: str) -> "Analysis":
        if projection := ProjectionResult.found_in(folder):
            return cls("projection", folder, projection)
        if product := Product.found_in(folder):
            return cls(kind, folder, product)
        raise InputError(
            f"“{folder}” holds no analysis. Give a folder with an {MANIFEST} (--analysis)."
        )

    @property
    def title(self) -> str:
        return TITLES.get(self.kind, self.kind)


@dataclass(frozen=True, eq=False)
class Dossier:
    result: Result
    analyses: Sequence[Analysis] = ()
    reviews: Sequence[Review] = ()
    answers: Mapping[str, str] = field(default_factory=dict)
    """By ODMAP's id of the element."""
    credits: Mapping[str, str] = field(default_factory=dict)
    """The publisher of each predictor that was fetched from one."""

    @property
    def summary(self) -> Summary:
        return self.result.summary

    @property
    def spec(self) -> Spec:
        return self.result.spec

    @cached_property
    def assessment(self) -> Assessment:
        return read_assessment(self.result.folder)

    @cached_property
    def details(self) -> Details:
        return read_details(self.result.folder)

    @cached_property
    def grid(self) -> Grid | None:
        if self.summary.map is None:
            return None
        return read_layers(self.result.folder / outputs.SUITABILITY.name)[0].grid

    @property
    def has_layers(self) -> bool:
        """An integrated model can map its field alone."""
        return any(name.startswith("layer ") for name in self.summary.provenance.sha256)

    @property
    def in_order(self) -> list[Analysis]:
        rank = {kind: at for at, kind in enumerate(TITLES)}
        return sorted(self.analyses, key=lambda one: rank.get(one.kind, len(rank)))

    @property
    def projections(self) -> list[ProjectionResult]:
        return [one.product for one in self.analyses if isinstance(one.product, ProjectionResult)]

    @property
    def objective(self) -> str:
        """A study that projects is a forecast, whatever it set out to be."""
        return "forecast" if self.projections else self.summary.objective

    def of_kind(self, kind: str) -> list[Product]:
        return [one.product for one in self.analyses if one.kind == kind]
