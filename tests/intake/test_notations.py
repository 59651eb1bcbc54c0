"""Angles and dates as people write them."""

import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rangecast.errors import InputError
from rangecast.intake.angles import read_angle
from rangecast.intake.dates import month_of, read_dates
from rangecast.intake.options import RecordOptions
from rangecast.intake.records import read_records
from rangecast.intake.tables import Table

ANGLES = [
    "{d}°{m}'{s}\"{h}",
    "{h} {d} {m} {s}",
    "{sign}{d}:{m}:{s}",
    "{d}d{m}m{s}s{h}",
    "{sign}{d}d{m}m{s}s",
    "{d}º {m}′ {s}″ {h}",
    "{d}° {minutes:.6f}' {h}",
    "{degrees:.8f}{h}",
    "{sign}{degrees:.8f}°",
]


@given(
    st.integers(0, 179),
    st.integers(0, 59),
    st.integers(0, 599),
    st.booleans(),
    st.sampled_from(ANGLES),
    st.sampled_from(".,"),
)
def test_an_angle_is_the_same_in_every_notation(d, m, tenths, west, form, mark):
    s, side = tenths / 10, {"h": "EW"[west], "sign": "-" * west}
    degrees = d + m / 60 + s / 3600
    text = form.format(d=d, m=m, s=s, minutes=m + s / 60, degrees=degrees, **side).replace(
        ".", mark
    )
    assert read_angle(text)[0] == pytest.approx(-degrees if west else degrees, abs=1e-7)


@pytest.mark.parametrize(
    "text", ["12°75'N", "N 12 30 S", "-12°30'N", "12.5°30'", "north", "12°30'O"]
)
def test_what_is_no_angle_is_not_read_as_one(text):
    assert np.isnan(read_angle(text)[0])


def test_degrees_and_minutes_in_columns_of_their_own():
    cells = {"lat_deg": ["0", "12"], "lat_min": ["30", "15"], "lat_hem": ["S", "N"]}
    cells |= {"lon_deg": ["-0", "65"], "lon_min": ["45", "0"], "lon_sec": ["0", "36"]}
    records = read_records(Table.of_columns("t", cells), RecordOptions(response="none"))
    assert (records.x.tolist(), records.y.tolist()) == ([-0.75, 65.01], [-0.5, 12.25])


def dates(*cells, column="date", **others):
    return read_dates(Table.of_columns("t", {column: cells, **others}), column)


FORMS = [
    "%Y-%m-%d",
    "%Y-%m-%dT10:22:30-08:00",
    "%d/%m/%Y",
    "%m/%d/%Y 7:02 PM",
    "%d.%m.%Y",
    "%d-%b-%Y",
    "%B %d, %Y",
    "%Y%m%d",
    "%Y/%m/%d",
]


@given(
    st.dates(datetime.date(1930, 1, 1), datetime.date(2100, 1, 1)),
    st.sampled_from([*FORMS, "serial"]),
)
def test_a_date_is_the_same_in_every_notation(day, form):
    def written(one):
        return (
            str((one - datetime.date(1899, 12, 30)).days)
            if form == "serial"
            else one.strftime(form)
        )

    # The 25th shows which way round the file is.
    read = dates(written(day), written(datetime.date(2001, 3, 25)))
    year = [datetime.date(day.year + step, 1, 1) for step in (0, 1)]
    assert read.start[0] == pytest.approx(
        day.year + (day - year[0]) / (year[1] - year[0]), abs=1e-9
    )
    assert month_of(read.start)[0] == month_of(read.middle)[0] == day.month - 1


def test_vague_dates_are_spans():
    read = dates("2015", "2015-07", "2015-01-01/2016-12-31", "2015-01/06", "NA")
    np.testing.assert_allclose(read.start, [2015, 2015 + 181 / 365, 2015, 2015, np.nan])
    np.testing.assert_allclose(read.end, [2016, 2015 + 212 / 365, 2017, 2015 + 181 / 365, np.nan])
    parts = dates("2015", "2015", column="year", month=["7", ""], day=["", "3"])
    np.testing.assert_allclose(parts.start, [2015 + 181 / 365, 2015])
    assert (
        dates("-14000", column="time_bp").start == dates("14000", column="age BP").start == -12050
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            ["01/02/2024", "03/04/2024"],
            "“01/02/2024” in column “date”, row 1 could have the day or the month first",
        ),
        (["01/02/2024", "13/04/2024", "04/13/2024"], "day or the month first"),
        (["25/02/24"], "year of four digits"),
    ],
)
def test_an_ambiguous_date_is_an_error(cells, message):
    with pytest.raises(InputError, match=message):
        dates(*cells)
