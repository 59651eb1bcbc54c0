from itertools import count

import pytest

from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.inspection import table_at
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparation import prepare_study
from rangecast.workflow.spec import Spec
from rangecast.workflow.study import Inputs


def study_of(records, layers=(), /, **settings):
    spec = Spec(**settings)
    return prepare_study(Inputs(read_table(records), open_layers(layers), table_at), spec)


@pytest.fixture
def run(tmp_path):
    """Run the pipeline, and return its summary and its folder."""
    numbers = count()

    def go(records, layers=(), threads=1, /, **settings):
        out = tmp_path / f"result-{next(numbers)}"
        return run_study(study_of(records, layers, **settings), out, threads=threads), out

    return go
