"""elapid's default Maxent for `nceas.py`, run in elapid's own environment.

It reads the cases as JSON, and writes a line of JSON for each.
"""

import json
import sys
import time
from functools import cache

import pandas as pd
from elapid import MaxentModel  # type: ignore[import-not-found]


@cache
def read(path: str) -> pd.DataFrame:
    return pd.read_csv(path)


for case in json.load(sys.stdin):
    records, names = read(case["records"]), case["predictors"]
    rows = pd.concat([records[records["spid"] == case["species"]], read(case["background"])])
    classes = [names.index(name) for name in case["categorical"]] or None
    started, model = time.process_time(), MaxentModel(n_cpus=1)
    model.fit(rows[names].to_numpy(), rows["occ"].to_numpy(), categorical=classes)
    seconds = time.process_time() - started
    prediction = model.predict(read(case["survey"])[names].to_numpy())
    print(json.dumps({"prediction": prediction.ravel().tolist(), "seconds": seconds}))
