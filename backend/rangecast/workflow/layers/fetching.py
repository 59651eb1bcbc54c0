"""Which area published layers are cut to, and which layers suit a species."""

from pydantic import BaseModel, Field

from rangecast.errors import InputError
from rangecast.geo.crs import WGS84, Bounds, transform
from rangecast.geo.regions import enclosing, snapped
from rangecast.intake import locating
from rangecast.intake.cleaning.checks import flag_records
from rangecast.intake.cleaning.filters import filtered
from rangecast.intake.combining import gather_records
from rangecast.intake.services.catalogue import COLLECTIONS, LayerOrder
from rangecast.intake.services.layers import cells_in, resolved, usual_order
from rangecast.workflow.preparing.areas import OUTLINED, Area, Areas, Extent, Geography
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.spec import Spec

GLOBE = (-180.0, -90.0, 180.0, 90.0)


class Offer(BaseModel):
    order: LayerOrder
    bounds: Bounds = Field(description="Whole degrees around the area that would be mapped.")
    cells: int
    label: str
    licence: str
    citation: str


def geography_of(inputs: Inputs, spec: Spec) -> Geography:
    """Around the species' records, without those that are plainly misplaced."""
    records = gather_records(inputs.records, spec.records, inputs.find)
    if spec.records.species:
        records = records.of_species(records.choose_species(spec.records.species))
    crs = locating.place(records, spec.records.crs, None).crs if records.axes else None
    if crs is None:
        raise InputError(
            "The records have no place on the globe. Set their coordinates and CRS (--crs)."
        )
    records = filtered(locating.without_impossible(records, crs), crs, spec.cleaning)
    flags = flag_records(records, crs, None)
    records.require_some()
    records = records.without(flags["zero"] | flags["swapped"], "misplaced")
    records.require_some()
    return Geography(
        inputs.find, inputs.provinces, crs, *transform(records.x, records.y, crs, WGS84)
    )


def box_around(area: Area, geography: Geography) -> Bounds | None:
    """In whole degrees, so that a service learns little of where the records are."""
    if area.kind in ("auto", "layers"):
        return None
    bounds = geography.extent(area).bounds
    return snapped(bounds, 1) if bounds else None


def chosen_extent(areas: Areas, geography: Geography) -> Extent | None:
    """What the map follows, if that was chosen by its outline."""
    area = areas.training if areas.map.kind in ("auto", "training") else areas.map
    return geography.extent(area) if area.kind in OUTLINED else None


def offer_layers(spec: Spec, geography: Geography, order: LayerOrder | None = None) -> Offer:
    """Enough for both the training area and the map."""
    training, mapped = spec.area.training, spec.area.map
    if not len(geography.longitude):
        bounds = (
            box_around(training if mapped.kind in ("auto", "training") else mapped, geography)
            or GLOBE
        )
    elif training.kind == "layers" or mapped.kind == "layers":
        bounds = GLOBE
    elif mapped.kind == "auto":
        bounds = geography.surrounding_box(geography.extent(training))
    else:
        both = [
            geography.extent(one).bounds or GLOBE
            for one in (training, mapped)
            if one.kind != "training"
        ]
        bounds = snapped(enclosing(both), 1)
    if order is None:
        order = (
            usual_order(geography.longitude, geography.latitude)
            if len(geography.longitude)
            else LayerOrder(collection="worldclim")
        )
    order, about = resolved(order, bounds), COLLECTIONS[order.collection]
    return Offer(
        order=order,
        bounds=bounds,
        cells=cells_in(bounds, about.resolutions[order.resolution or ""]),
        label=about.label,
        licence=about.licence,
        citation=about.citation,
    )
