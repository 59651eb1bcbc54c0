"""Tables of `reference/` as samples."""

import pandas as pd

from tests.support.learning import sample_of


def reference_sample(path, factor, background=False):
    """The first column is the response. Classes are coded in their sorted order."""
    table = pd.read_csv(path).drop(columns=["effort", "count"], errors="ignore")
    present = table.pop(table.columns[0])
    if table[factor].dtype.kind != "i":
        table[factor] = pd.factorize(table[factor], sort=True)[0]
    return sample_of(present, background, [factor], **table)


def table_of(fit, name):
    return pd.DataFrame(next(listing for listing in fit.listings if listing.id == name).rows)
