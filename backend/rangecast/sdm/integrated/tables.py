"""The listings of an integrated model."""

from collections.abc import Sequence

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.integrated.design import Design
from rangecast.sdm.integrated.form import Z_95, Joint
from rangecast.sdm.listing import Listing, Row

_HEADINGS = ("Mean", "SD", "2.5%", "50%", "97.5%")
_QUANTILES = np.array([-Z_95, 0, Z_95])


def _row(label: str, numbers: Sequence[float]) -> Row:
    return {"Term": label, **dict(zip(_HEADINGS, map(float, numbers), strict=True))}


def effects_table(design: Design, joint: Joint) -> Listing:
    count, unit = len(design.sources), np.eye(len(joint.coefficients))
    labels = [f"Intercept of {source.name}" for source in design.sources]
    contrasts = list(unit[:count].copy())
    for effect, place in zip(design.effects, design.places, strict=True):
        # A bias effect's line is level beyond its own source's values.
        seen = design.matrix[slice(None) if effect.source is None else design.rows[effect.source]]
        ends = np.array([seen.min(axis=0), seen.max(axis=0)], float)
        (low, high), line = ends[:, effect.feature], effect.expansion.columns(ends)[:, 0]
        slope = (line[1] - line[0]) / (high - low)
        for at in range(count) if effect.source is None else (effect.source,):
            contrasts[at][place.start] = line[0] - slope * low
        contrasts.append(slope * unit[place.start])
        labels.append(effect.label + (", trend" if effect.expansion.size > 1 else ""))
    means, sds = contrasts @ joint.coefficients, np.linalg.norm(contrasts @ joint.root, axis=1)
    return Listing(
        id="effects",
        title="Effects",
        caption="Changes in the linear predictor for one unit of each predictor. An intercept "
        "holds where they are all 0, for one unit of area or effort. A trend is the straight "
        "part of a smooth effect.",
        rows=[
            _row(label, [mean, sd, *(mean + sd * _QUANTILES)])
            for label, mean, sd in zip(labels, means, sds, strict=True)
        ],
    )


def hyperparameters_table(labels: Sequence[str], logs: Floats, covariance: Floats) -> Listing:
    """Each is log-normal."""
    rows = []
    for label, centre, variance in zip(labels, logs, covariance.diagonal(), strict=True):
        mean = np.exp(centre + variance / 2)
        quantiles = np.exp(centre + np.sqrt(variance) * _QUANTILES)
        rows.append(_row(label, [mean, mean * np.sqrt(np.expm1(variance)), *quantiles]))
    return Listing(
        id="hyperparameters",
        title="Hyperparameters",
        caption="At its range, a field's correlation has fallen to 0.14. Bending is the SD of a "
        "smooth effect's simplest curve. With overdispersion c, a count of mean μ has variance "
        "μ + (cμ)². Maps use the medians.",
        rows=rows,
    )
