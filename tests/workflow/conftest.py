from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
import pytest
import xarray

from devtools.small_files import write_csv, write_raster
from rangecast.geo.stack import Stack
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.inspection import table_at
from rangecast.workflow.analyses.running import analyse
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.preparing.study import Inputs, Study
from rangecast.workflow.results.result import Result
from rangecast.workflow.spec import Spec
from tests.support.rasters import read_raster
from tests.workflow.germany import EAST, LAT, LON


def study_of(records, layers=(), /, **settings):
    spec = Spec(**settings)
    return prepare_study(Inputs(read_table(records), open_layers(layers), table_at), spec)


@dataclass
class Finished:
    study: Study
    result: Result
    stack: Stack

    def map(self, name):
        return read_raster(self.result.folder / f"{name}.tif")

    def analyse(self, asked):
        (folder := self.result.folder / asked.kind).mkdir()
        return analyse(asked, self.result, self.stack, lambda: self.study, folder), folder


def finished(folder, records, layers, /, **settings):
    """A run, opened anew from its files as a later command would open it."""
    run_study(study_of(records, layers, **settings), folder / "result")
    result = Result(folder / "result")
    study = study_of(records, layers, **result.spec.model_dump(mode="json"))
    return Finished(study, result, result.present(open_layers(layers)))


def write_slices(path, values, lat, lon):
    """Monthly, from January 2019."""
    time = pd.date_range("2019-01-15", periods=len(values), freq=pd.DateOffset(months=1))
    axes = {"time": time, "lat": lat, "lon": lon}
    xarray.Dataset({path.stem: (tuple(axes), values)}, axes).to_netcdf(path, engine="h5netcdf")
    return path


@pytest.fixture
def run(tmp_path):
    """Run the pipeline, and return its summary and its folder."""
    numbers = count()

    def go(records, layers=(), threads=1, /, **settings):
        out = tmp_path / f"result-{next(numbers)}"
        return run_study(study_of(records, layers, **settings), out, threads=threads), out

    return go


@pytest.fixture(scope="session")
def east(tmp_path_factory):
    """Each cell's own longitude, from 20°W to 60°E and from 0° to 70°N."""
    return write_raster(tmp_path_factory.mktemp("wide") / "east.tif", EAST, -20, 70)


@pytest.fixture
def study(tmp_path, east):
    def prepare(columns=None, layers=(east,), **settings):
        records = write_csv(tmp_path / "r.csv", **{"lon": LON, "lat": LAT} | (columns or {}))
        return study_of(records, layers, **settings)

    return prepare


@pytest.fixture
def months(tmp_path):
    """Two years of monthly slices, each holding its own number from 0."""
    values = np.arange(24.0)[:, None, None] + np.zeros((110, 140))
    axes = np.arange(45.05, 56, 0.1), np.arange(3.05, 17, 0.1)
    return [write_slices(tmp_path / "rain.nc", values, *axes)]
