"""How long a click on the bradypus map takes to be explained, over REST."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from benchmarks.common import CASES, heading, inputs, row
from devtools.client import Client
from devtools.deployment import Deployment

MODELS: dict[str, dict[str, Any]] = {
    "Default": {},
    "Boosted trees": {"preset": "brt", "validation": {"holdout": "random"}},
    "Radial SVM (sampled)": {"learner": "svm", "validation": {"holdout": "random"}},
}


def main() -> None:
    records, layers = inputs(CASES[0])
    places = pd.read_csv(records).select_dtypes("number").to_numpy()[:30]
    heading("Model", "First click", "Median", "Slowest of the rest")
    with TemporaryDirectory() as scratch:
        site = Deployment(Path(scratch)).start()
        try:
            client = Client(site.url, site.token())
            project = client.project(records, layers.iterdir())
            for label, spec in MODELS.items():
                client.wait(run := client.submit(project, spec))
                seconds = []
                for lon, lat in places:
                    started = time.perf_counter()
                    client.ok("GET", f"{run}/why", params={"lon": lon, "lat": lat})
                    seconds.append(time.perf_counter() - started)
                figures = seconds[0], median(seconds), max(seconds[1:])
                row(label, *(f"{1000 * one:,.0f} ms" for one in figures))
        finally:
            site.stop()
