"""The rows that a run uses, and its blocks, with the fold of each."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rangecast.arrays import Ints
from rangecast.sdm.folds.plan import Plan
from rangecast.workflow.preparing.sites import Sites
from rangecast.workflow.preparing.study import Study


def memberships(plan: Plan) -> tuple[Ints, Ints]:
    """Each row's tuning fold and held-out part, from 1: the first if several, and 0 for none."""
    fold, part = np.zeros((2, len(plan.layout)), dtype=int)
    for number, one in reversed(list(enumerate(plan.final.folds, 1))):
        fold[plan.final.training[one.test]] = number
    for number, split in reversed(list(enumerate(plan.tests, 1))):
        part[split.test] = number
    return fold, part


def sites_table(study: Study, sites: Sites, plan: Plan) -> pd.DataFrame:
    (longitude, latitude), (fold, part) = sites.in_degrees(), memberships(plan)
    table = pd.DataFrame(
        {
            "row": np.append(study.records.rows, np.zeros(sites.drawn, dtype=int)),
            "x": sites.x,
            "y": sites.y,
            "longitude": longitude.round(6),
            "latitude": latitude.round(6),
            "presence": sites.sample.present.astype(int),
            "weight": sites.sample.weight,
            "fold": fold,
            "held_out_part": part,
        }
    )
    if study.sources:
        labels = np.array(study.sources.labels)[study.sources.of(study.records)]
        table["source"] = np.append(labels, [""] * sites.drawn)
    for column in ("row", "fold", "held_out_part"):
        table[column] = table[column].astype("Int64").mask(table[column] == 0)
    return table


def blocks_geojson(plan: Plan) -> dict[str, Any] | None:
    """None where the folds are not blocks on the globe."""
    if plan.blocks is None or plan.blocks.plane.crs is None or plan.settings.scheme != "blocks":
        return None
    (fold, part), present = memberships(plan), plan.layout.present
    rows = pd.DataFrame({"fold": fold, "part": part, "presences": present, "zeros": ~present})
    # A random hold-out takes rows from within blocks; such a block still has its one fold.
    blocks = rows.groupby(plan.block_of).agg(
        {"fold": "max", "part": "min", "presences": "sum", "zeros": "sum"}
    )
    outlines = plan.blocks.outlines(blocks.index.to_numpy())
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [ring.round(6).tolist()]},
            "properties": {
                "fold": fold or None,
                "held_out_part": part or None,
                "presences": presences,
                "zeros": zeros,
            },
        }
        for ring, (fold, part, presences, zeros) in zip(
            outlines, blocks.to_numpy().tolist(), strict=True
        )
        if np.isfinite(ring).all()
    ]
    return {"type": "FeatureCollection", "features": features}


def write_blocks(plan: Plan, path: Path) -> None:
    if blocks := blocks_geojson(plan):
        path.write_text(json.dumps(blocks))
