"""The default model on the 124 NCEAS species: fitted to presences, scored on independent surveys.

RANGECAST_PEER_PYTHON names a Python that has elapid. RANGECAST_NCEAS_EVERY=10 takes every tenth
species.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.common import DATA, heading, row
from rangecast.errors import InputError
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.inspection import table_at
from rangecast.workflow.models.model_file import load_model
from rangecast.workflow.models.prediction import predict_rows
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.spec import Spec

# Each one's CRS and categorical predictors.
REGIONS = {
    "AWT": ("EPSG:28355", []),
    "NSW": ("EPSG:4326", ["vegsys"]),
    "SWI": ("EPSG:21781", ["calc"]),
}
FORMS = {"Own records": "none", "With the group's other species": "auto"}
_read = cache(read_table)


@cache
def _frame(path: Path) -> pd.DataFrame:
    return pd.read_csv(path)


@dataclass(frozen=True)
class Case:
    region: str
    species: str
    records: Path
    background: Path
    survey: Path
    predictors: list[str]
    categorical: list[str]

    def auc(self, prediction: object) -> float:
        return float(roc_auc_score(_frame(self.survey)[self.species], prediction))


def _cases() -> Iterator[Case]:
    for region, (_, categorical) in REGIONS.items():
        folder = DATA / "nceas" / region
        files = folder / "train_po.csv.gz", folder / "train_bg.csv.gz"
        records = _frame(files[0])
        predictors = list(records.loc[:, "group":].columns[1:])
        for species, group in records.groupby("spid")["group"].first().items():
            own = folder / f"test_{group}.csv.gz"
            survey = own if own.exists() else folder / "test.csv.gz"
            yield Case(region, str(species), *files, survey, predictors, categorical)


def _ours(case: Case, other_species: str) -> tuple[float, float]:
    """The AUC, and the seconds of a whole run, validation included."""
    crs = REGIONS[case.region][0]
    spec = Spec.model_validate(
        {
            "records": {"species": case.species, "species_column": "spid", "crs": crs},
            "predictors": {"use": case.predictors, "categorical": case.categorical},
            "sampling": {"method": "own", "source": str(case.background)},
            "auto": {"other_species": other_species},
        }
    )
    with TemporaryDirectory() as scratch:
        out, started = Path(scratch) / "result", time.process_time()
        try:
            study = prepare_study(Inputs(_read(case.records), (), table_at), spec)
            run_study(study, out, threads=1)
        except InputError as refusal:
            print(f"{case.species} is refused, and scores 0.5: {refusal}", file=sys.stderr)
            return 0.5, time.process_time() - started
        seconds = time.process_time() - started
        prediction, _ = predict_rows(load_model(out / "model.zip"), _read(case.survey))
    return case.auc(prediction), seconds


def _elapid(python: str, cases: list[Case]) -> list[tuple[float, float]]:
    """The AUCs, and the seconds of one fit."""
    replies = subprocess.run(
        [python, Path(__file__).with_name("nceas_elapid.py")],
        input=json.dumps([vars(case) for case in cases], default=str),
        stdout=subprocess.PIPE,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        text=True,
        check=True,
    ).stdout.splitlines()
    pairs = zip(cases, map(json.loads, replies), strict=True)
    return [(case.auc(reply["prediction"]), reply["seconds"]) for case, reply in pairs]


def main() -> None:
    cases = list(_cases())[:: int(os.environ.get("RANGECAST_NCEAS_EVERY", 1))]
    regions = np.array([case.region for case in cases])
    names = list(dict.fromkeys(regions))

    def report(label: str, results: list[tuple[float, float]]) -> None:
        aucs, seconds = np.array(results).T
        means = [aucs[regions == name].mean() for name in names] + [aucs.mean()]
        row(label, *(f"{mean:.3f}" for mean in means), f"{np.median(seconds):.1f}")

    heading(f"Mean AUC of {len(cases)} species", *names, "All", "Median CPU seconds")
    for label, other_species in FORMS.items():
        report(f"{label}, whole run", [_ours(case, other_species) for case in cases])
    if python := os.environ.get("RANGECAST_PEER_PYTHON"):
        report("elapid's defaults, one fit", _elapid(python, cases))
    else:
        print("\nSkipped elapid: set RANGECAST_PEER_PYTHON to a Python that has it.")
