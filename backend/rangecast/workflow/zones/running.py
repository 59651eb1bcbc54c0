"""Counting a finished run's km² in zones."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from slugify import slugify
from threadpoolctl import threadpool_limits

from rangecast.geo.stack import Stack
from rangecast.intake.layers import read_layers
from rangecast.intake.zones import Zones
from rangecast.progress import SILENT, Progress
from rangecast.sdm.fitting.refits import thresholded
from rangecast.workflow.analyses.products import Features, Product
from rangecast.workflow.analyses.uncertainty import refit
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.results.documents import read_assessment
from rangecast.workflow.results.outputs import APPLICABILITY, SUITABILITY
from rangecast.workflow.results.result import Result
from rangecast.workflow.results.views import default_cuts
from rangecast.workflow.zones import presenting
from rangecast.workflow.zones.counting import ANY_ZONE, WHOLE_MAP, Census
from rangecast.workflow.zones.figures import figures_of
from rangecast.workflow.zones.files import OUTLINES, write_files
from rangecast.workflow.zones.futures import futures_of
from rangecast.workflow.zones.intervals import refitted_km2
from rangecast.workflow.zones.maps import write_maps
from rangecast.workflow.zones.settings import KIND, ZoneSettings
from rangecast.workflow.zones.territories import require_map, require_on_land


def count_zones(
    asked: ZoneSettings,
    zones: Zones,
    result: Result,
    folder: Path,
    *,
    projection: Path | None = None,
    inputs: Callable[[], tuple[Study, Stack | None]] | None = None,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Product:
    """`inputs` gives the run's study and layers again, which only refits need."""
    require_map(result.summary)
    census, again = _census(asked, zones, result, projection), None
    start = 0.9 if asked.refits else 0
    with threadpool_limits(1):
        if asked.refits:
            assert inputs is not None
            study, stack = inputs()
            assert stack is not None
            refitting = progress.part(0, 0.5, "Refitting")
            _, refits = refit(result, study, asked.refits, threads, refitting)
            models = thresholded(refits, asked.threshold)
            mapping = progress.part(0.5, start, "Mapping the refits")
            again = refitted_km2(result.portable, models, stack, census.counter, threads, mapping)
        counting = progress.part(start, 1, "Counting in the zones")
        counting(0)
        sums, patches, filled = census.take(threads, counting.part(0, 0.6))
        if not census.protects:
            require_on_land(sums["area"].iloc[ANY_ZONE], sums["area"].iloc[WHOLE_MAP])
            patches = []
        maps = write_maps(census, patches, folder, threads, counting.part(0.6, 0.9))
    figures = figures_of(census, sums, again, patches)
    headline = presenting.headline(census, figures, result.summary, filled=filled)
    notes = presenting.notes_on(census, figures, result.summary, asked)
    tables = presenting.tables_of(census, figures)
    explained = [headline, *(f"{one.title}. {one.caption}" for one in tables), *notes]
    product = Product(
        headline=headline,
        notes=notes,
        maps=maps,
        tables=tables,
        attachments=write_files(zones, figures, explained, folder),
        features=Features(
            file=OUTLINES.file, title="Zones and patches" if patches else "Zones", table=KIND
        ),
    )
    product.write(folder)
    return product


def _census(asked: ZoneSettings, zones: Zones, result: Result, projection: Path | None) -> Census:
    summary, assessment = result.summary, read_assessment(result.folder)
    # Maps are float32, so a cell that shows the threshold itself must reach it.
    own = None if asked.threshold is None else float(np.float32(asked.threshold))
    threshold = summary.threshold if own is None else own
    high = default_cuts(assessment.thresholds)[1]
    cuts = asked.cuts or (threshold, high if high > threshold else (threshold + 1) / 2)
    names = summary.quantity.response.classes if summary.quantity else []
    classes = {
        slugify(f"class {code} {name}", max_length=40, separator="_"): name
        for code, name in enumerate(names or [], 1)
    }
    futures = futures_of(result, projection, own)
    files = {"suitability": SUITABILITY.name, "applicability": APPLICABILITY.name}
    files |= {"classes": "classes.tif"} if classes else {}
    paths = {name: result.folder / file for name, file in files.items()} | futures.files
    layers = [replace(read_layers(path)[0], name=name) for name, path in paths.items()]
    return Census(Stack(layers, layers[0].grid), zones, threshold, cuts, classes, futures)
