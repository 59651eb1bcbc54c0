"""Records that could pass for something else: each reads rightly, or a message says why not."""

import zipfile

import numpy as np
import openpyxl
import pytest

from rangecast.errors import InputError
from rangecast.geo.crs import WGS84
from rangecast.intake.cleaning.checks import flag_records
from rangecast.intake.combining import gather_records
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.inspection import table_at
from rangecast.intake.options import RecordOptions
from rangecast.intake.records import read_records
from rangecast.intake.tables import Table
from tests.intake.test_formats import gis_file, zipped
from tests.intake.test_notations import dates
from tests.intake.test_records import read


def located(cells, **options):
    places = [str(index + 0.5) for index in range(len(next(iter(cells.values()))))]
    columns = {name: list(map(str, column)) for name, column in cells.items()}
    table = Table.of_columns("t", {"lon": places, "lat": places, **columns})
    return read_records(table, RecordOptions(**options))


@pytest.mark.parametrize("stray", ["?1", "not surveyed", "-999"])
@pytest.mark.parametrize("column", ["frog", "Rana_iberica"])
def test_a_stray_cell_in_a_survey_is_named(column, stray):
    with pytest.raises(InputError, match=f"{stray[1:]}” in column “{column}”, row 3"):
        located({column: [0, 1, stray, 1, 0, 1]})


def test_a_stray_cell_does_not_turn_a_species_into_a_predictor():
    records = located({"Parus major": [0, 1, 1], "Pinus sp.": [1, 0, 0], "Pica pica": [0, 1, "?1"]})
    assert records.species_columns == ["Parus major", "Pinus sp.", "Pica pica"]


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        *[
            (name, [0, 3, 7, 0])
            for name in ("density", "Baltimore Oriole", "Salt marsh sparrow", "Rain frog")
        ],
        ("density", [0, *[2.5] * 20]),
        ("n_birds", [0, *[3, 1, 2] * 7]),
        ("result", ["positive", "negative"]),
        ("result", ["Found", "not found"]),
        ("status", ["occupied", "unoccupied"]),
        ("result", ["detection", "non-detection"]),
        ("frog", ["+", "-"]),
    ],
)
def test_what_could_be_a_survey_is_asked_about_and_then_read(column, cells):
    with pytest.raises(InputError, match=f"“{column}” could hold"):
        located({column: cells})
    assert set(located({column: cells}, response=column).present) == {True, False}


@pytest.mark.parametrize(
    "column", ["elev_m", "Elevation (m)", "soildepth", "road_density", "Distance to road", "hour"]
)
def test_a_measurement_with_a_zero_is_no_survey(column):
    assert located({column: [0, *[3, 1, 2] * 7]}).present.all()


def test_a_quantity_of_zero_is_no_presence():
    assert located({"organismQuantity": [3, 0]}).present.tolist() == [True, False]
    download = {"occurrenceID": "ab", "individualCount": ["", ""], "organismQuantity": [3, 0]}
    assert located(download).left_out == {"a presence with a count of 0": 1}


@pytest.mark.parametrize(
    "cells",
    [
        {"Protected_area": [0, 1]},
        {"Has_photo": [0, 1]},
        {"Has_photo": [0, 1], "Protected_area": [1, 0]},
        {"species": ["Rana iberica"] * 2, "Pinus_sylvestris": [0, 1]},
    ],
)
def test_a_yes_or_no_about_something_else_is_not_the_response(cells):
    with pytest.raises(InputError, match="not clear which rows"):
        located(cells)


@pytest.mark.parametrize("column", ["name", "common_name", "scientific", "what"])
def test_the_species_is_found_in_any_column_or_refused(column):
    cells = {column: ["Parus major", "Sitta europaea", "Parus major"]}
    records = located(cells, species="parus major")
    assert records.of_species(records.choose_species("parus major")).rows.tolist() == [1, 3]
    with pytest.raises(InputError, match=r"Pica pica.*Parus major"):
        located(cells, species="Pica pica").choose_species("Pica pica")


def test_a_species_may_still_title_a_file_that_names_none():
    records = located({"country": ["Peru", "Chile"]}, species="Pica pica")
    assert len(records.of_species(records.choose_species("Pica pica"))) == 2


@pytest.mark.parametrize(
    ("names", "count"),
    [
        (["Great spotted Woodpecker", "Great spotted Cuckoo"], 2),
        (["Little blue Heron", "Little blue Penguin"], 2),
        (["Quercus robur L.", "Quercus robur x petraea", "Quercus robur L. × Q. petraea"], 3),
        (["Canis lupus Linnaeus, 1758", "Canis lupus familiaris"], 2),
        (["Acacia dealbata Link", "acacia dealbata LINK", "Acacia dealbata subsp. subalpina"], 1),
        (["Canis lupus Linnaeus, 1758", "Canis lupus", "Canis lupus lupus"], 1),
    ],
)
def test_names_are_merged_only_for_an_author_or_a_marked_rank(names, count):
    assert len(located({"species": names}).species) == count


def test_an_epithet_takes_its_genus():
    records = located({"genus": ["Parus", "Dendrocopos"], "species": ["major", "major"]})
    assert records.species == {"Parus major": 1, "Dendrocopos major": 1}


@pytest.mark.parametrize(
    "content",
    [
        "lat_d,lat_m,lat_s,lon_d,lon_m,lon_s\n-20,30,36,-65,15,0",
        "lat_deg,lat_min,lon_deg,lon_min\n-20°,30.6',-65°,15'",
        "lat_deg,lat_min,lon_deg,lon_min\n20,30.6S,65,15 W",
        "LatDeg,LatMins,LatSecs,LongDeg,LongMins,LongSecs\n-20,30,36,-65,15,0",
        "lat_deg,lat_decmin,lon_deg,lon_decmin\n-20,30.6,-65,15",
        "Lat,Min,Sec,Long,Min,Sec\n-20,30,36,-65,15,0",
        "Lat,Min,Hem,Long,Min.1,Hem.1\n20,30.6,S,65,15,W",
        "Latitude (°S),Longitude (W)\n20.51,65.25",
        "Latitude (°S),Longitude (W)\n-20.51,-65.25",
        "Latitude (degrees south),Longitude (degrees east)\n20.51,-65.25",
        "lat,NS,lon,E/W\n20.51,S,65.25,W",
        "lat,lat_hem,lon,lon_hem\n20.51,Sur,65.25,Oeste",
        "X,x,y\n1,-65.25,-20.51",
        "location-long,location-lat\n-65.25,-20.51",
        "id,WKT\n1,POINT (-65.25 -20.51)",
        '"lon" "lat"\n"1" -65.25 -20.51',
        '"lon"\t"lat"\n"1"\t-65.25\t-20.51',
        "site,lon,lat,\na,65°15'W,20°30.6'S,windy",
        "Site,Coordinates,,Notes\n,Lon,Lat,\na,-65.25,-20.51,windy",
    ],
)
def test_a_place_is_the_same_in_every_layout(tmp_path, content):
    records = read(tmp_path, content + "\n")
    assert [*records.x, *records.y] == pytest.approx([-65.25, -20.51])


@pytest.mark.parametrize("header", ["lats,lons", "lat_degrees,lon_degrees", "lat_degs,lon_e"])
def test_a_plural_is_not_south(tmp_path, header):
    assert read(tmp_path, f"{header}\n20.5,65.5\n").y.tolist() == [20.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("lon,lat\n1.5,2.5\nlat,lon\n2.5,1.5", "row 3 starts a second table"),
        ("lat,lon,lon_hem\n20.5,65.5,O", "west .* or east"),
        ("lat,Longitud (O)\n20.5,65.5", "west .* or east"),
        ("lat,lon\n20°30'S,65°30'O", "west .* or east"),
        ("Lat (S),lon\n20.5,65.5\n-1.5,65.5", "“-1.5” in column “Lat .S.”, row 3 is negative"),
        ("lat,lat_min,lon,lon_min\n20,ca. 30,65,15", "“ca. 30” in column “lat_min”"),
    ],
)
def test_a_doubtful_place_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content + "\n")


@pytest.mark.parametrize(
    ("middle", "outpost", "swapped"),
    [
        ((20, 35), (20, -35), False),
        ((-66, -20), (-66, 20), True),
        ((-6, 40), (6, 40), False),
        ((30, -5), (30, 5), False),
        ((-66, -20), (66, -20), True),
    ],
)
def test_a_mirrored_outpost_is_an_error_only_far_from_the_axis(middle, outpost, swapped):
    x, y = np.vstack([np.random.default_rng(1).normal(middle, 0.7, (200, 2)), outpost]).T
    table = Table.of_columns("t", {"lon": list(map(str, x)), "lat": list(map(str, y))})
    flags = flag_records(read_records(table, RecordOptions()), WGS84, None)
    assert (flags["swapped"][-1], flags["far"][-1]) == (swapped, not swapped)


def merged(tmp_path, *contents):
    paths = [tmp_path / f"{index}.csv" for index in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_text(f"lon,lat,{content}\n")
    options = RecordOptions(also=list(map(str, paths[1:])))
    return gather_records(read_table(paths[0]), options, table_at)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("year,month,day\n1,2,2016,6,13", "year,month,day\n1,2,2016,6,13\n1,2,2016,7,13"),
        ("date\n1,2,13/06/2016", "year,month,day\n1,2,2016,6,13\n1,2,2016,7,13"),
        ("date\n1,2,01/02/2016", "date\n1,2,01/02/2016\n1,2,01/03/2016"),
    ],
)
def test_only_a_record_of_the_same_day_is_a_repeat(tmp_path, first, second):
    assert merged(tmp_path, first, second).rows.tolist() == [2, 5]


def test_merged_files_keep_the_meaning_of_their_dates(tmp_path):
    records = merged(
        tmp_path,
        "date\n1,2,13/01/2015\n2,2,02/01/2015",
        "date\n3,2,01/13/2015\n4,2,01/02/2015",
        "year,month,day\n5,2,2015,1,2",
        "time_bp\n6,2,12000",
        "note\n7,2,undated",
    )
    late, early = 2015 + 12 / 365, 2015 + 1 / 365
    expected = np.array([late, early, late, early, early, -10050, np.nan])
    np.testing.assert_allclose(records.dates("").start, expected)
    np.testing.assert_allclose(records.take(np.array([5, 1])).dates("").start, expected[[5, 1]])


def test_ages_keep_their_direction_or_are_refused():
    assert dates("12000", "-20", column="age_bp").start.tolist() == [-10050, 1970]
    with pytest.raises(InputError, match="“-999” in column “age_bp”, row 3 has another sign"):
        dates("12000", "8000", "-999", column="age_bp")
    with pytest.raises(InputError, match="call the column age_bp"):
        dates("12000", "14000", column="age")


@pytest.mark.parametrize(
    ("written", "plain"),
    [("2010-2012", "2010/2012"), ("201501", "2015-01"), ("1.VI.1987", "1987-06-01")],
)
def test_collectors_dates_are_read(written, plain):
    read = dates(written, plain)
    assert (read.start[0], read.end[0]) == (read.start[1], read.end[1])


@pytest.mark.parametrize(("end", "lost"), [(".dbf", None), (".dbf", 30), (".shp", 20)])
def test_part_of_a_shapefile_is_refused(tmp_path, end, lost):
    part = (path := gis_file(tmp_path / "frogs.shp", "ESRI Shapefile")).with_suffix(end)
    part.write_bytes(part.read_bytes()[:-lost]) if lost else part.unlink()
    with pytest.raises(InputError, match=f"its {end} file is {'cut short' if lost else 'missing'}"):
        read_table(path)


@pytest.mark.parametrize(("top", "left"), [(0, 0), (3, 2)])
def test_a_merged_cell_stands_in_each_of_its_rows(tmp_path, top, left):
    book = openpyxl.Workbook()
    rows = [
        ["species", "Coordinates"],
        [None, "lon", "lat"],
        ["Rana iberica", 1.5, 2.5],
        [None, 3.5, 4.5],
        ["Bufo bufo"],
    ]
    for down, row in enumerate(rows):
        for across, cell in enumerate(row):
            book.active.cell(top + down + 1, left + across + 1, cell)
    for down, across, high, wide in (
        (0, 0, 2, 1),
        (0, 1, 1, 2),
        (2, 0, 2, 1),
        (3, 1, 2, 1),
        (3, 2, 2, 1),
    ):
        row, column = top + down, left + across
        book.active.merge_cells(None, row + 1, column + 1, row + high, column + wide)
    book.save(tmp_path / "book.xlsx")
    records = read_records(read_table(tmp_path / "book.xlsx"), RecordOptions())
    assert records.species == {"Rana iberica": 2, "Bufo bufo": 1}
    assert (records.x.tolist(), records.rows[0]) == ([1.5, 3.5, 3.5], top + 3)


@pytest.mark.parametrize("span", [1, 2])
def test_merged_rows_of_an_open_document_are_refused(tmp_path, span):
    def cell(text):
        return (
            f'<table:table-cell office:value-type="string" table:number-rows-spanned="{span}">'
            f"<text:p>{text}</text:p></table:table-cell>"
        )

    rows = "".join(
        f"<table:table-row>{cell(x)}{cell(y)}</table:table-row>" for x, y in ("xy", "12")
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<document><table:table table:name="a">{rows}</table:table></document>',
    }
    path = zipped(tmp_path / "book.ods", members)
    if span == 1:
        assert read_table(path).columns == ["x", "y"]
    else:
        with pytest.raises(InputError, match="merged over several rows"):
            read_table(path)


def test_occurrences_inherit_each_empty_cell_from_their_events(tmp_path):
    terms, place = "http://rs.tdwg.org/dwc/terms", ("decimalLongitude", "decimalLatitude")

    def part(tag, kind, key, *names):
        fields = "".join(
            f'<field index="{at + 1}" term="{terms}/{name}"/>' for at, name in enumerate(names)
        )
        return (
            f'<{tag} rowType="{terms}/{kind}"><files><location>{kind}.txt</location></files>'
            f'<{key} index="0"/>{fields}</{tag}>'
        )

    with zipfile.ZipFile(path := tmp_path / "dwca.zip", "w") as archive:
        core = part("core", "Event", "id", "parentEventID", *place)
        extension = part("extension", "Occurrence", "coreid", "occurrenceStatus", *place)
        archive.writestr("meta.xml", f"<archive>{core}{extension}</archive>")
        archive.writestr("Event.txt", "1a,,1,2\n1A,,3,4\nvisit,1A,,\nhaul,visit,,\nloop,loop,,\n")
        archive.writestr("Occurrence.txt", "1a,,9,9\n1a,,,\n1A,absent,,\nhaul,,,\nloop,,,\n")
    records = read_records(read_table(path), RecordOptions())
    assert (records.x.tolist(), records.left_out) == ([9, 1, 3, 3], {"no coordinates": 1})
    assert records.present.tolist() == [True, True, False, True]


def test_a_closing_row_of_totals_is_no_record():
    cells = {"site": ["A", "B", "Total"], "lon": ["1", "2", "3"], "lat": ["4", "5", "9"]}
    records = read_records(Table.of_columns("t", cells), RecordOptions())
    assert (records.x.tolist(), records.left_out) == ([1, 2], {"a row of totals": 1})


def test_an_underscore_makes_no_second_species():
    assert len(located({"species": ["Quercus_robur", "Quercus robur"]}).species) == 1
