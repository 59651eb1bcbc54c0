"""A report's maps and charts. One that cannot be drawn leaves a gap, and costs nothing else."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from rangecast.report.charts import Chart
from rangecast.report.drawing import chart_svg
from rangecast.report.page import Picture
from rangecast.workflow.analyses.products import Product
from rangecast.workflow.printing.figures import Panel, Points, Sheet, draw_figure
from rangecast.workflow.reporting.dossier import Dossier
from rangecast.workflow.reporting.phrasing import without_flags
from rangecast.workflow.results import outputs

WIDTH_MM = 180
_DPI, _WIDTH_PIXELS, _GAP_PIXELS = 150, 680, 23
MOST_POINTS = 2_000

logger = logging.getLogger(__name__)


@dataclass
class Artist:
    beat: Callable[[], None]
    """Called before each picture, so that a job can be cancelled."""
    failures: list[str] = field(default_factory=list)

    def _tried(self, title: str, draw: Callable[[], bytes]) -> bytes | None:
        self.beat()
        try:
            return draw()
        except Exception as error:
            logger.debug("Drawing %r failed", title, exc_info=True)
            why = (str(error).splitlines() or [type(error).__name__])[0][:200]
            self.failures.append(f"The report lacks “{title}”, which could not be drawn: {why}")
            return None

    def chart(self, chart: Chart, columns: int = 2, width: int | None = None) -> Picture:
        pixels = width or (_WIDTH_PIXELS - _GAP_PIXELS * (columns - 1)) // columns
        content = self._tried(chart.title, lambda: chart_svg(chart, pixels).encode())
        return Picture(chart.title, without_flags(chart.caption), content, "image/svg+xml")

    def map(self, panels: Sequence[Panel], sheet: Sheet, caption: str) -> Picture:
        title = "; ".join(one.title or one.map.title for one in panels)
        content = self._tried(title, lambda: draw_figure(panels, replace(sheet, dpi=_DPI), "png"))
        return Picture(title, caption, content)


def record_points(run: Dossier) -> list[Points]:
    """The presences, or an even selection of them."""
    axes = ["longitude", "latitude"] if run.summary.map and run.summary.map.crs else ["x", "y"]
    path, used = run.result.folder / outputs.SITES.name, run.summary.records.used
    sites = pd.read_csv(path, usecols=[*axes, "presence"], nrows=used)
    found = sites.loc[sites["presence"] == 1, axes].dropna().to_numpy()
    label = "Presences"
    if len(found) > MOST_POINTS:
        label = f"{MOST_POINTS:,} of {len(found):,} presences"
        found = found[np.linspace(0, len(found) - 1, MOST_POINTS).astype(int)]
    return [Points(label, found[:, 0], found[:, 1])] if len(found) else []


def with_features(sheet: Sheet, folder: Path, product: Product) -> Sheet:
    """With an analysis's own zones or sites over its maps."""
    if product.features is None:
        return sheet
    features = json.loads((folder / product.features.file).read_bytes())["features"]
    shapes = [shapely.geometry.shape(one["geometry"]) for one in features if one["geometry"]]
    places = shapely.get_coordinates([one for one in shapes if one.geom_type == "Point"])
    zones = [one for one in shapes if one.geom_type != "Point"]
    return replace(
        sheet,
        points=[Points(product.features.title, *places.T)] if len(places) and not zones else [],
        zones=zones,
        # Beside outlines, the points are left out, so the key must not name them.
        zones_label="Zones" if len(places) else product.features.title,
    )
