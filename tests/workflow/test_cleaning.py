"""Cleaning, combining and thinning records, against answers known beforehand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devtools.small_files import write_csv
from rangecast.errors import InputError
from rangecast.geo.distances import chord, earth_centred
from rangecast.sdm.samples.thinning import too_close
from tests.workflow.conftest import study_of
from tests.workflow.germany import GEOD, LAT, LON, reasons


def test_each_planted_error_gets_its_own_reason(study, tmp_path):
    planted = [
        ((0, 0), {}, "zero coordinates"),
        ((0, 50.1), {}, "zero coordinates"),
        ((50.2, 9.6), {}, "a likely swap or sign error"),
        ((-9.6, 50.2), {}, "a likely swap or sign error"),
        ((9.6, -50.2), {}, "a likely swap or sign error"),
        ((9.6, 95), {}, "impossible coordinates"),
        ((100, 20), {}, "outside the layers"),
        ((LON[0], LAT[0]), {}, "duplicate coordinates"),
        ((9.25, 50.25), {"basisOfRecord": "FOSSIL_SPECIMEN"}, "a fossil"),
        ((9.65, 50.25), {"basisOfRecord": "LivingSpecimen"}, "captive or cultivated"),
        (
            (10.05, 50.25),
            {"coordinateUncertaintyInMeters": 27_000},
            "uncertainty larger than a cell",
        ),
        ((25.0, 60.5), {}, None),
        ((10.0, 51.0), {}, None),
    ]
    sound = pd.DataFrame({"lon": LON, "lat": LAT, "coordinateUncertaintyInMeters": 5000})
    wrong = pd.DataFrame([{"lon": x, "lat": y, **more} for (x, y), more, _ in planted])
    table = dict(pd.concat([sound, wrong], ignore_index=True).assign(countryCode="DE"))
    prepared = study(table)
    assert reasons(prepared) == {42 + i: reason for i, (*_, reason) in enumerate(planted) if reason}
    kept = {
        check: set(rows) & set(prepared.records.rows) for check, rows in prepared.flagged.items()
    }
    assert kept["far"] == kept["wrong_country"] == kept["unusual"] == {53}
    assert 54 in kept["centroid"]
    assert prepared.records.read == 53

    decided = study(
        table,
        cleaning={
            "checks": {"far": "drop", "fossil": "keep"},
            "keep_rows": [52],
            "exclude_rows": [3],
        },
    )
    changes = set(reasons(decided)) ^ set(reasons(prepared))
    assert changes == {3, 50, 52, 53}


def test_a_real_distant_population_is_no_sign_error(study):
    lon, lat = np.append(LON, -LON[:20]), np.append(LAT, LAT[:20])
    assert study({"lon": lon, "lat": lat}).records.left_out == {}


def test_filters_by_attribute_date_and_polygon(study):
    columns = {
        "grade": ["Research", "casual"] * 20,
        "depth": range(40),
        "date": [f"{1981 + i}-06-15" for i in range(40)],
    }
    box = {"coordinates": [[[8, 49], [9.2, 49], [9.2, 53], [8, 53], [8, 49]]]}
    cleaning = {
        "filters": [
            {"column": "Grade", "one_of": ["research"]},
            {"column": "depth", "at_most": 35},
        ],
        "date_to": "2011",
        "outside": [box],
    }
    assert (study(columns, cleaning=cleaning).records.rows - 2).tolist() == list(range(8, 31, 2))


def test_files_of_one_kind_are_merged_and_others_never_pooled(study, tmp_path):
    other = write_csv(
        tmp_path / "b.csv",
        decimalLatitude=[LAT[0], 52.05, None],
        decimalLongitude=[LON[0], 12.05, 1],
        scientificName="Rana",
    )
    merged = study(records={"also": [str(other)]})
    assert reasons(merged) == {43: "also in an earlier file", 45: "no coordinates"}
    assert (merged.records.species, merged.columns["east"][-1]) == ({"Rana": 41}, np.float32(12.05))
    survey = write_csv(tmp_path / "s.csv", lon=LON, lat=LAT, presence=[0, 1] * 20)
    with pytest.raises(InputError, match="Pooling them would confuse"):
        study(records={"also": [str(survey)]}, integration={"integrate": False})


def test_a_table_of_sites_gives_visits_their_place(tmp_path, east):
    sites = write_csv(tmp_path / "sites.csv", Site=[f"{i:03}" for i in range(40)], lon=LON, lat=LAT)
    visits = write_csv(
        tmp_path / "visits.csv", site=[*range(39, -1, -1), 77], presence=[0, 1] * 20 + [1]
    )
    joined = study_of(visits, [east], records={"join": str(sites), "zeros": "absence"})
    assert (joined.records.x.tolist(), reasons(joined)) == (list(LON[::-1]), {42: "no coordinates"})
    write_csv(sites, Site=[1, 1], lon=[1, 2], lat=[1, 2])
    with pytest.raises(InputError, match="row 3 repeats an earlier site"):
        study_of(visits, [east], records={"join": str(sites)})


def test_wide_tables_amounts_and_classes(study):
    wide = {"Rana temporaria": [0, 3] * 20, "Bufo bufo": [0, 0, 1, 1] * 10}
    with pytest.raises(InputError, match="holds 2 species"):
        study(wide)
    assert (
        study(wide, records={"species": "bufo_bufo"}).records.present.tolist() == wide["Bufo bufo"]
    )
    amounts = study({"kg": [0, 0.25] * 20}, records={"response": "kg"}).records
    assert (amounts.response_type, amounts.present.sum()) == ("continuous", 20)
    classes = study(
        {"use": ["Nest", "roost", "none", ""] * 10},
        records={"response": "use", "presence_class": "nest"},
    ).records
    assert (classes.response_type, classes.present.sum(), len(classes)) == ("classes", 10, 30)


@given(
    st.integers(0, 999),
    st.sampled_from([(179.9, 80), (0, 0), (0, 89)]),
    st.floats(1, 60),
    st.sampled_from([np.inf, 30]),
)
def test_thinning_keeps_its_distance_and_drops_no_more(seed, centre, km, apart):
    random = np.random.default_rng(seed)
    lon, lat = (centre + random.uniform(-1, 1, (120, 2))).T
    days = random.uniform(0, 100, 120)
    marked = too_close(earth_centred(lon, lat), chord(km), random.random(120), days, apart)
    distance = GEOD.inv(*np.broadcast_arrays(lon[:, None], lat[:, None], lon, lat))[2] / 1000
    distance[np.abs(days[:, None] - days) >= apart] = np.inf
    np.fill_diagonal(distance, np.inf)
    assert distance[np.ix_(~marked, ~marked)].min() > 0.9999 * km
    assert (distance[np.ix_(marked, ~marked)].min(axis=1) < 1.0001 * km).all()


def test_records_far_enough_apart_in_time_do_not_thin_each_other(study):
    visits = {
        "lon": np.tile(LON, 3),
        "lat": np.tile(LAT, 3),
        "date": np.repeat(["2020-01-01", "2020-01-05", "2021-01-01"], 40),
    }
    assert [
        len(study(visits, sampling=how).records)
        for how in ({}, {"thin_days": 30}, {"thin_days": 4})
    ] == [40, 80, 120]


def test_the_errors_in_acaule_are_flagged(shared):
    data = shared / "data"
    prepared = study_of(data / "acaule/acaule.csv", [data / "bradypus/layers"])
    table = pd.read_csv(data / "acaule/acaule.csv", encoding="latin-1").set_index(
        np.arange(1366) + 2
    )
    why = pd.Series(reasons(prepared))
    assert set(why[table.index[table.lon == 0]]) == {"zero coordinates"}
    assert set(why[table.index[table.lon > 0]]) == {"a likely swap or sign error"}
    assert table.index[table.lat > 0].isin(why.index).all()
    assert len(why) + len(prepared.records) == 1366


def test_the_errors_in_myrcia_are_flagged(shared):
    folder = shared / "data/myrcia"
    left_out = study_of(
        folder / "occurrences_uncleaned.csv", [folder / "current.tif"]
    ).records.left_out
    del left_out["another presence in the same cell"]
    assert left_out == {
        "no coordinates": 3,
        "no species name": 1,
        "zero coordinates": 2,
        "duplicate coordinates": 2,
        "where the layers have no data": 2,
    }
