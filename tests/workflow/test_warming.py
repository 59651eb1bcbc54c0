import os
import subprocess
import sys

import pytest


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_xgboost_comes_without_scikit_learn_which_can_follow():
    code = (
        "import sys; from rangecast.workflow.warming import import_xgboost; import_xgboost();"
        "print('xgboost' in sys.modules, 'sklearn' in sys.modules); import sklearn.base"
    )
    assert python("-c", code) == "True False"


@pytest.mark.slow
def test_a_default_run_has_nothing_left_to_compile(tmp_path, shared):
    cache, sloths = tmp_path / "kernels", shared / "data/bradypus"
    asking = "from rangecast.workflow.warming import is_first_use; print(is_first_use())"
    own = {"NUMBA_CACHE_DIR": str(cache)}
    assert python("-c", asking, **own) == "True"
    python("-m", "rangecast.workflow.warming", **own)
    assert python("-c", asking, **own) == "False"

    compiled = set(cache.rglob("*.nbc"))
    files = sloths / "occurrences.csv", "--layers", sloths / "layers", "--out", tmp_path / "out"
    python("-m", "rangecast", "run", *files, "--threads", 1, **own)
    assert set(cache.rglob("*.nbc")) == compiled
