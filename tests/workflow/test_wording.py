"""A result's sentences."""

import pytest

from rangecast.workflow.results.summary import MapSummary, Performance
from rangecast.workflow.results.wording import headline


@pytest.mark.parametrize(
    ("km2", "share"),
    [(0, "0%"), (4, "under 1%"), (250, "25%"), (996, "over 99%"), (1000, "100%")],
)
def test_a_range_is_never_rounded_to_none_or_all_of_its_area(km2, share):
    scores = Performance.model_construct(auc=0.9, intervals={})
    mapped = MapSummary.model_construct(
        area="Peru",
        time=None,
        mapped_km2=1000,
        range_km2_in_training_area=None,
        range_touches_edge=False,
    )
    assert f": {share} of Peru." in headline("Puma", scores, km2, None, mapped)
