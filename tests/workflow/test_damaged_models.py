"""A model.zip may come from anyone. It works or is refused, and never fails later."""

import io
import json
import zipfile
from functools import reduce
from operator import getitem

import numpy as np
import pytest

from rangecast.errors import InputError
from rangecast.workflow.fitting.explanation import explainer_of
from rangecast.workflow.models.model_file import load_model
from tests.support.species import SURVEYED, write_survey
from tests.support.specs import QUICK
from tests.workflow.conftest import finished

pytestmark = pytest.mark.xdist_group("damaged")
TRAINING = "arrays/training.npy"
BLEND = "models.forms.0.root"


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    done = finished(folder, *write_survey(folder, 150), **SURVEYED, validation=QUICK["validation"])
    with zipfile.ZipFile(done.result.folder / "model.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def opened(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return load_model(path)


def test_the_repacked_model_works(members, tmp_path):
    portable = opened(tmp_path / "model.zip", members)
    seen = portable.experience
    assert seen.applicability.inside(seen.columns).all()
    assert np.isfinite(explainer_of(portable).values(seen.columns | seen.place)).all()


@pytest.mark.parametrize(
    ("where", "value"),
    [
        ("yardstick.axes.0.name", "unknown"),
        ("yardstick.axes.0.code", 3),
        ("yardstick.classes", {"unknown": [1]}),
        ("yardstick.mean_distance", 0),
        ("yardstick.threshold", -1),
        ("remembered", ["bio6"]),
        ("remembered.0", "unknown"),
        ("frame", None),
        ("frame.crs", "no such CRS"),
        ("frame.flat", "no such CRS"),
        ("frame.records_crs", "no such CRS"),
        ("frame.cells", [0, 0, 0, 0, 0, 0, 100, 100]),
        ("frame.cells", [0.1, 0, 10, 0, -0.1, 50, 0, -5]),
        ("frame.landmarks", [[0, 0]]),
        ("frame.conditions", {}),
        (f"{BLEND}.parts", []),
        (f"{BLEND}.parts", [999]),
        (f"{BLEND}.combination.weights", [1, 1]),
        (f"{BLEND}.combination.arithmetic", "votes"),
        (f"{BLEND}.combination", {"arithmetic": "median", "weights": []}),
        ("models.forms.1.root.combination.weights", []),
        ("models.members.0.family", "unknown"),
    ],
)
def test_a_changed_document_is_refused(members, tmp_path, where, value):
    document = json.loads(members["model.json"])
    *path, last = (int(key) if key.isdigit() else key for key in where.split("."))
    reduce(getitem, path, document)[last] = value
    with pytest.raises(InputError, match="is damaged"):
        opened(tmp_path / "model.zip", members | {"model.json": json.dumps(document)})


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows[1:],
        lambda rows: rows[:, :0],
        lambda rows: rows[:, 0],
        lambda rows: rows[..., None],
        lambda rows: np.vstack([rows[:-1], -rows[-1:]]),
        lambda rows: np.vstack([rows[:1] * np.inf, rows[1:]]),
        lambda rows: np.vstack([rows[:-2], 0 * rows[-1:], rows[-1:]]),
        lambda rows: np.full(rows.shape, "text"),
    ],
    ids=["column", "empty", "flat", "deep", "weights", "infinite", "no presence", "text"],
)
def test_changed_training_rows_are_refused(members, tmp_path, change):
    np.save(content := io.BytesIO(), change(np.load(io.BytesIO(members[TRAINING]))))
    with pytest.raises(InputError, match="is damaged"):
        opened(tmp_path / "model.zip", members | {TRAINING: content.getvalue()})
