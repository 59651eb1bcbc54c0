from itertools import count

import pytest

from rangecast.intake.layers import open_layers
from rangecast.intake.records import read_records
from rangecast.intake.tables import read_table
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.spec import Spec
from rangecast.workflow.study import prepare_study


def study_of(records, layers=(), /, **settings):
    spec = Spec(**settings)
    return prepare_study(read_records(read_table(records), spec.records), open_layers(layers), spec)


@pytest.fixture
def run(tmp_path):
    """Run the pipeline, and return its summary and its folder."""
    numbers = count()

    def go(records, layers=(), threads=1, /, **settings):
        out = tmp_path / f"result-{next(numbers)}"
        return run_study(study_of(records, layers, **settings), out, threads=threads), out

    return go
