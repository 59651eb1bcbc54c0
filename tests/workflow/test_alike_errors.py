import pytest

from rangecast.workflow.fitting.assessment import Lag
from rangecast.workflow.fitting.diagnosis import lags_alike


@pytest.mark.parametrize(
    ("correlogram", "reach"),
    [
        # As for the sloth, whose nearest pairs are too few to be significant alone.
        ([(0.30, 0.0501), (0.49, 0.0002), (0.30, 0.001), (0.05, 0.01)], 3),
        ([(0.30, 0.01), (0.30, 0.2), (0.30, 0.01)], 1),
        ([(0.30, 0.2), (0.30, 0.2), (0.30, 0.01)], 0),
        ([(0.30, 0.2), (0.05, 0.01)], 0),
        ([(0.02, 0.8), (0.30, 0.01)], 0),
        ([(None, None)], 0),
        ([], 0),
    ],
)
def test_errors_are_alike_as_far_as_the_correlogram_is_clear(correlogram, reach):
    lags = [
        Lag(distance=at + 1, pairs=50, moran_i=i, p=p, semivariance=1)
        for at, (i, p) in enumerate(correlogram)
    ]
    assert lags_alike(lags) == reach
