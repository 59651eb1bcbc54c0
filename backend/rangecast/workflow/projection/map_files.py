"""How a projection's maps are drawn."""

from rangecast.geo.crs import Bounds
from rangecast.workflow.analyses.products import (
    APPLICABILITY_CLASSES,
    RANGE_CLASSES,
    MapClass,
    MapFile,
)
from rangecast.workflow.maps.quantity_maps import styles_of
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.projection.results import GroupResult
from rangecast.workflow.projection.scenario_maps import CHANGE, GAINED, LOST, NEVER, STABLE
from rangecast.workflow.results.outputs import APPLICABILITY, RANGE, SUITABILITY

_NEUTRAL = RANGE_CLASSES[0].colour


def _change_classes(dispersal: str) -> list[MapClass]:
    never = "Never suitable" + ", or out of reach" * (dispersal != "unlimited")
    # Okabe and Ito's colours, which differ in lightness too.
    return [
        MapClass(value=NEVER, label=never, colour=_NEUTRAL),
        MapClass(value=LOST, label="Lost", colour="#d55e00"),
        MapClass(value=STABLE, label="Stable", colour="#004d7a"),
        MapClass(value=GAINED, label="Gained", colour="#56b4e9"),
    ]


def scenario_maps(
    portable: PortableModel,
    prefix: str,
    group: str,
    folder: str,
    bounds: Bounds | None,
    dispersal: str | None = None,
) -> list[MapFile]:
    """With `dispersal`, the scenario was compared with the present."""
    hatching = f"{folder}/{APPLICABILITY.name}"

    def drawn(file: str, title: str, classes: list[MapClass]) -> MapFile:
        return MapFile(
            name=f"{prefix}-{file.removesuffix('.tif')}",
            title=title,
            file=f"{folder}/{file}",
            bounds=bounds,
            group=group,
            classes=classes,
            threshold=None if classes else portable.model.threshold,
            applicability=None if file == APPLICABILITY.name else hatching,
        )

    styles = list(styles_of(portable.quantity).items())[:1] if portable.quantity else []
    return [
        *(
            drawn(f"{name}.tif", "", []).model_copy(update=style | {"threshold": None})
            for name, style in styles
        ),
        *([drawn(CHANGE, "Change in range", _change_classes(dispersal))] if dispersal else []),
        drawn(SUITABILITY.name, portable.output.capitalize(), []),
        drawn(RANGE.name, "Range", RANGE_CLASSES),
        drawn(APPLICABILITY.name, "Area of applicability", APPLICABILITY_CLASSES),
    ]


def group_maps(
    prefix: str, group: GroupResult, bounds: Bounds | None, largest_spread: float
) -> list[MapFile]:
    return [
        MapFile(
            name=f"{prefix}-{name}",
            title=title,
            file=f"{group.folder}/{name}.tif",
            bounds=bounds,
            group=group.label,
            palette=palette,
            high=high,
            applicability=f"{group.folder}/{APPLICABILITY.name}",
        )
        for name, title, palette, high in (
            ("agreement", "Share of climate models that have it in the range", "cividis", 1),
            ("mean", "Mean of the climate models", "viridis", 1),
            ("spread", "Standard deviation among the climate models", "magma", largest_spread or 1),
        )
    ]
