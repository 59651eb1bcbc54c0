"""The rows that a run used, and its blocks, with the fold of each."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from rangecast.arrays import Ints
from rangecast.intake.export import write_table
from rangecast.sdm.folds.plan import Plan
from rangecast.workflow.summarise import Outcome


def _memberships(plan: Plan, rows: int) -> tuple[Ints, Ints]:
    """Each row's tuning fold and held-out part, from 1; 0 for none."""
    fold, part = np.zeros((2, rows), dtype=int)
    fold[plan.final.training] = plan.final.folds + 1
    for number, split in enumerate(plan.tests, 1):
        part[split.test] = number
    return fold, part


def write_sites(outcome: Outcome, path: Path) -> None:
    sites, records = outcome.sites, outcome.study.records
    sample = sites.sample
    fold, part = _memberships(outcome.plan, len(sample))
    longitude, latitude = sites.in_degrees()
    table = pd.DataFrame(
        {
            "row": np.append(records.rows, np.zeros(sites.drawn, dtype=int)),
            "x": sites.x,
            "y": sites.y,
            "longitude": longitude.round(6),
            "latitude": latitude.round(6),
            "presence": sample.present.astype(int),
            "weight": sample.weight,
            "fold": fold,
            "held_out_part": part,
            "held_out_prediction": outcome.evaluation.held_out_prediction.astype(float),
            "prediction": outcome.portable.model.predict(sample.columns).astype(float),
        }
    )
    for column in ("row", "fold", "held_out_part"):
        table[column] = table[column].astype("Int64").mask(table[column] == 0)
    write_table(table, path)


def write_blocks(outcome: Outcome, path: Path) -> None:
    """Write nothing where the folds are not blocks on the globe."""
    plan, present = outcome.plan, outcome.sites.sample.present
    if plan.blocks is None or plan.blocks.plane.crs is None or plan.settings.scheme != "blocks":
        return
    fold, part = _memberships(plan, len(present))
    rows = pd.DataFrame({"fold": fold, "part": part, "presences": present, "zeros": ~present})
    # A random hold-out takes rows from within blocks; such a block still has its one fold.
    blocks = rows.groupby(plan.blocks.of_points()).agg(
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
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
