"""What a projection found. Areas are true km², and null without a CRS."""

from pydantic import BaseModel, Field

from rangecast.workflow.analyses.products import Product


class Expanse(BaseModel):
    km2: float
    extrapolated: float = Field(description="The share outside the area of applicability.")


class Shift(BaseModel):
    """Of the range's centre, along the great circle."""

    km: float
    bearing: float = Field(description="Degrees clockwise from north, at the start.")
    direction: str
    start: tuple[float, float] = Field(description="Longitude and latitude.")
    end: tuple[float, float]


class Change(BaseModel):
    """Over the cells that both the present and the scenario have data for."""

    present_km2: float = Field(description="Loss plus stable.")
    gain: Expanse
    loss: Expanse
    stable: Expanse
    percent: float | None = Field(description="Net change; null if there is no present range.")
    km2_by_dispersal: dict[str, float] = Field(description="The future range under each.")
    extrapolated_by_dispersal: dict[str, float] = Field({}, description="The share of each.")
    shift: Shift | None
    present_only_km2: float = Field(description="Mapped at present, without data in the scenario.")
    present_only_range_km2: float = Field(description="The present range there: fate unknown.")
    scenario_only_km2: float = Field(description="Without present data, so left unmapped.")


class PresentResult(BaseModel):
    folder: str
    range: Expanse | None


class ScenarioResult(BaseModel):
    name: str
    label: str
    climate_model: str | None
    pathway: str | None
    period: str | None
    mid_year: float | None
    folder: str
    own_extent: bool = Field(description="Another region, so not compared with the present.")
    held: list[str]
    range: Expanse | None = Field(description="Under the chosen dispersal: gain plus stable.")
    change: Change | None
    schoener_d: float | None
    warren_i: float | None
    notes: list[str]


class GroupResult(BaseModel):
    """The climate models of one pathway and period."""

    label: str
    pathway: str
    period: str | None
    folder: str
    scenarios: list[str]
    mean_km2: float | None
    lowest_km2: float | None
    highest_km2: float | None


class ProjectionResult(Product):
    threshold: float = Field(description="Of the form of the model that was used.")
    present: PresentResult | None
    scenarios: list[ScenarioResult]
    groups: list[GroupResult]
