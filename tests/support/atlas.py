"""A survey of several species, as a wide table and as a long one."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.support.species import LAYERS, SURVEYED, records_in, write_layers
from tests.support.specs import QUICK

SPEC = QUICK | SURVEYED
MODELLED, RARE = ["<b>x</b>", "=1+1", "Parus major"], "Rara avis"


def write_atlas(folder, sites=200):
    """Its records in long form, and two layers. One species is too rare to model."""
    random = np.random.default_rng(0)
    cells = random.choice(LAYERS["bio6"].size, sites, replace=False)
    warm, wet = (LAYERS[name].ravel()[cells] for name in ("bio6", "bio12"))
    found = [random.random(sites) < expit(3 * liking - 1) for liking in (warm, -warm, wet)]
    records = records_in(
        folder / "atlas.csv",
        np.tile(cells, 4),
        species=np.repeat([*MODELLED, RARE], sites),
        presence=np.concatenate([*found, np.arange(sites) < 2]).astype(int),
    )
    return records, write_layers(folder / "layers")[:2]


def widened(records, names):
    """The same with a column for each species, under these names."""
    wide = pd.read_csv(records).pivot(index=["lon", "lat"], columns="species", values="presence")
    wide.set_axis(names, axis=1).to_csv(path := records.with_name("wide.csv"))
    return path
