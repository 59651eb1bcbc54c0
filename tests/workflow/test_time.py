"""Layers that change with time."""

import pandas as pd
import pytest
import xarray

from rangecast.errors import InputError
from rangecast.workflow.preparing.sites import gather_sites
from tests.workflow.conftest import study_of
from tests.workflow.germany import reasons


@pytest.mark.parametrize(
    ("time", "march_2019", "december_2020"),
    [
        ({}, 2, 23),
        ({"matching": "contemporaneous"}, 5.5, 17.5),
        ({"matching": "contemporaneous", "span": "season"}, 3, 23),
        ({"matching": "climatological", "span": "month"}, 8, 17),
        ({"matching": "climatological"}, 11.5, 11.5),
    ],
)
def test_records_and_background_take_their_own_periods(
    study, months, time, march_2019, december_2020
):
    prepared = study(
        {"date": ["2019-03-31"] * 30 + ["2020-12-01"] * 10},
        months,
        time=time,
        sampling={"background": 400},
    )
    sample = gather_sites(prepared).sample
    assert sample.columns["rain"][:40].tolist() == [march_2019] * 30 + [december_2020] * 10
    assert sample.columns["rain"][40:].mean() == pytest.approx(
        0.75 * march_2019 + 0.25 * december_2020
    )


def test_a_record_that_no_slice_fits_is_left_out(study, months):
    prepared = study({"date": ["2019", "2021-02-01", ""] + ["2019-03-31"] * 37}, months)
    assert (sorted(reasons(prepared)), prepared.mapped_time) == ([2, 3, 4], "2019-03")
    with pytest.raises(InputError, match=r"change with time.*no date column"):
        study(None, months)


def test_horses_take_the_climate_of_their_own_age(shared):
    folder = shared / "data/horses"
    prepared = study_of(folder / "occurrences.csv", [folder / "climate.nc"])
    used = pd.read_csv(folder / "occurrences.csv").iloc[prepared.records.rows - 2]
    with xarray.open_dataset(folder / "climate.nc", decode_times=False) as climate:
        # Nudged off the borders of cells and of periods, which go to the east, south and later.
        at = {"lon": used.longitude + 1e-6, "lat": used.latitude - 1e-6, "time": used.time_bp + 0.1}
        expected = climate.BIO1.sel(
            {axis: xarray.DataArray(v.to_numpy()) for axis, v in at.items()}, method="nearest"
        )
        agree = prepared.columns["BIO1"] == expected.to_numpy()
    assert agree[used.time_bp % 5000 != 2500].all()
    assert len(set(prepared.period)) == 3
