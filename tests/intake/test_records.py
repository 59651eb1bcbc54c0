import csv

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rangecast.errors import InputError
from rangecast.intake.export import write_table
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.names import bind
from rangecast.intake.numbers import parse_numbers
from rangecast.intake.options import RecordOptions
from rangecast.intake.records import read_records

CLEAN = """species,lon,lat,presence
Rana ibérica,-7.25,42.5,1
Rana ibérica,-8.125,41.75,0
Rana ibérica,-6.5,40.0,1
"""
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(tmp_path, content, **options):
    path = tmp_path / "records.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_records(read_table(path), RecordOptions(**options))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS.encode("latin-1"),
        "sep=;\r\n" + SEMICOLONS.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        "Frog survey, spring 2024\n\n" + CLEAN,
        "Frog survey;;;\n;;;\n" + SEMICOLONS + ";;;\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", " , ").replace("-", "−"),
        CLEAN.replace("species,lon,lat,presence", "Species,LONGITUDE,Latitude (°),Present"),
        CLEAN.replace(",1\n", ",PRESENT\n")
        .replace(",0\n", ",ABSENT\n")
        .replace("presence", "occurrenceStatus"),
        CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"),
        CLEAN.replace("Rana ibérica,-6", "rana  IBÉRICA,-6"),
        CLEAN.replace("Rana ibérica,-6", "species,lon,lat,presence\nRana ibérica,-6"),
        "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, content):
    records = read(tmp_path, content)
    assert (records.x.tolist(), records.y.tolist()) == ([-7.25, -8.125, -6.5], [42.5, 41.75, 40])
    assert records.present.tolist() == [True, False, True]
    assert (records.species, records.read) == ({"Rana ibérica": 2}, 3)


def test_bare_quotes_in_tab_separated_text_lose_no_row(tmp_path):
    rows = ['"Big Rock\t1\t2', 'at 5" depth\t3\t4', 'Lake"\t5\t6']
    assert read(tmp_path, "\n".join(["locality\tlon\tlat", *rows])).x.tolist() == [1, 3, 5]


def test_every_row_is_accounted_for(tmp_path):
    rows = ["1,2,PRESENT,3", "NA,2,PRESENT,", "1,2,PRESENT,0", "1,2,ABSENT,0", "1,2,,"]
    content = "\n".join(["lon,lat,occurrenceStatus,individualCount", *rows])
    records = read(tmp_path, content)
    assert records.present.tolist() == [True, False]
    assert records.left_out == {
        "no coordinates": 1,
        "no value for the response": 1,
        "a presence with a count of 0": 1,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("lon,lat\n", "no records"),
        ("1.5,2.5\n3.5,4.5\n", "no header row"),
        (b"PK\x03\x04\x00\x00\x08\x00\x00\x00!\x00\xff\x00\x01", "damaged or cut short"),
        (b"\x00\x01\x02\x00\x00\xff" * 9, "not a text table"),
        ("lon,lat\n1,5,2,5\n3,5,4,5\n", "header"),
        ("x;y\n1,234;5,678\n", "“1,234” in column “x”, row 2, could be 1.234 or 1234"),
        ("lon,lat\n42°30'N,7°15'W\n", "is not a coordinate.*wrong way round"),
        ("lon,lat,presence\n1,2,maybe\n", "“maybe” in column “presence”, row 2"),
        ("lon,lat,presence\n1,2,1\n1,2,2\n", "holds 1 and 2"),
        ("lon,lat,frog\n1,2,1\n3,4,0\n", "not clear which rows"),
        ("lon,lat,orchid\n1,2,1\n3,4,0\n", "“orchid” could hold"),
        ("lon,lat,n_birds\n1,2,7\n3,4,0\n", "“n_birds” could hold"),
        ("lon,lat,lon\n1,2,3\n", "two columns named “lon”"),
        ('site,lon,lat\n"Rock,1.5,2.5\nLake,3.5,4.5\n', "quotation mark"),
        ('site,lon,lat\n"Rock,1.5,2.5\nLake",3.5,4.5\n', "row 2 of “records.csv” is not closed"),
    ],
)
def test_doubt_is_an_error_that_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=20),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_numbers_survive_every_countrys_notation(cents, marks):
    written = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    values = parse_numbers(pa.array(written), frozenset(), str)
    expected = [np.nan if n == -999_900 else n / 100 for n in cents]
    np.testing.assert_array_equal(values, expected)


@given(
    st.lists(st.text(st.sampled_from('ab ,;"\t\né|'), max_size=12), min_size=2, max_size=8),
    st.sampled_from(",;\t|"),
)
def test_any_quoted_text_leaves_the_coordinates_alone(tmp_path_factory, notes, separator):
    path = tmp_path_factory.mktemp("quoted") / "records.csv"
    with path.open("w", newline="") as file:
        rows = [(note, index + 0.5, 1.25) for index, note in enumerate(notes)]
        csv.writer(file, delimiter=separator).writerows([("note", "lon", "lat"), *rows])
    records = read_records(read_table(path), RecordOptions())
    assert records.x.tolist() == [index + 0.5 for index in range(len(notes))]


def test_text_cannot_become_a_formula(tmp_path):
    write_table(pd.DataFrame({"=name": ["=1+1", "@x", "-2.5", "-2+3", "ok"]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == [
        "'=name",
        "'=1+1",
        "'@x",
        "-2.5",
        "'-2+3",
        "ok",
    ]


def test_names_bind_across_spellings_but_not_across_numbers():
    assert bind(["bio_1", "BIO12"], ["bio12", "bio01"], "layer", "") == {
        "bio_1": "bio01",
        "BIO12": "bio12",
    }
    with pytest.raises(InputError, match="no layer named “bio1_2”"):
        bind(["bio1_2"], ["bio12"], "layer", "")


@pytest.mark.parametrize(
    ("header", "cells", "present"),
    [
        ("Numenius_arquata", ("1", "0"), [True, False]),
        ("is_present", ("yes", "no"), [True, False]),
        ("count", ("4", "0"), [True, False]),
        ("count", ("4", ""), [True, True]),
        ("elevation", ("40", "0"), [True, True]),
        ("basisOfRecord,hasMedia", ("SPECIMEN,1", "SPECIMEN,0"), [True, True]),
    ],
)
def test_zeros_are_found_where_they_mean_a_survey(tmp_path, header, cells, present):
    content = f"lon,lat,{header}\n1,2,{cells[0]}\n3,4,{cells[1]}\n"
    assert read(tmp_path, content).present.tolist() == present
