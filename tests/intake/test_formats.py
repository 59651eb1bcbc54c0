"""The same records in every kind of file, and files that must be refused."""

import gzip
import json
import resource
import subprocess
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyogrio.raw
import pytest
import rasterio
import shapely
from affine import Affine
from pyproj import Transformer

from devtools.deployment import RANGECAST
from rangecast.errors import InputError
from rangecast.intake.formats import delimited
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.options import RecordOptions
from rangecast.intake.records import read_records

FROGS = pd.DataFrame(
    {
        "species": "Rana ibérica",
        "lon": [-7.25, -8.125, -6.5],
        "lat": [42.5, 41.75, 40.0],
        "presence": [1, 0, 1],
        "date": pd.to_datetime(["2020-01-02", "2021-07-04", "2022-12-31"]),
    }
)
POINTS = shapely.points(FROGS.lon, FROGS.lat)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def workbook(path, **sheets):
    with pd.ExcelWriter(path.with_suffix(".xlsx"), "openpyxl") as book:
        pd.DataFrame({"Notes": ["Collected by torchlight", "in spring"]}).to_excel(
            book, sheet_name="About", index=False
        )
        for name, table in (sheets or {"Frogs": FROGS}).items():
            table.to_excel(book, sheet_name=name, index=False, startrow=3, startcol=1)
            book.sheets[name]["A1"] = "Frog survey"
    path.with_suffix(".xlsx").rename(path)


def gis_file(path, driver, points=POINTS, crs="EPSG:4326"):
    fields = {"species": FROGS.species.to_numpy(object), "presence": FROGS.presence.to_numpy()}
    fields["date"] = FROGS.date.to_numpy("datetime64[D]")
    pyogrio.raw.write(
        path,
        shapely.to_wkb(points),
        list(fields.values()),
        list(fields),
        driver=driver,
        geometry_type="Point",
        crs=crs,
    )
    return path


def shapefile(path):
    gis_file(path.parent / "frogs.shp", "ESRI Shapefile")
    parts = {f"data/{file.name}": file.read_bytes() for file in path.parent.glob("frogs.*")}
    zipped(path, parts | {"__MACOSX/data/._frogs.shp": b"x", "README.txt": "About the frogs"})


def geoparquet(path):
    table = pa.Table.from_pandas(
        FROGS.drop(columns=["lon", "lat"]).assign(geom=shapely.to_wkb(POINTS))
    )
    geo = {"primary_column": "geom", "columns": {"geom": {"encoding": "WKB"}}}
    pa.parquet.write_table(table.replace_schema_metadata({"geo": json.dumps(geo)}), path)


def event_core_archive(path):
    def field(term, **more):
        said = " ".join(f'{key}="{value}"' for key, value in more.items())
        return f'<field {said} term="http://rs.tdwg.org/dwc/terms/{term}"/>'

    terms = "http://rs.tdwg.org/dwc/terms"
    meta = f"""<archive xmlns="http://rs.tdwg.org/dwc/text/">
      <core rowType="{terms}/Event" fieldsTerminatedBy=";" ignoreHeaderLines="1">
        <files><location>e.txt</location></files><id index="0"/>
        {field("decimalLatitude", index=2)}{field("decimalLongitude", index=3)}
        {field("eventDate", index=1)}
      </core>
      <extension rowType="{terms}/Occurrence" encoding="ISO-8859-1">
        <files><location>o.txt</location></files><coreid index="1"/>
        {field("scientificName", index=0)}{field("occurrenceStatus", index=2, default="present")}
        {field("basisOfRecord", default="HumanObservation")}
      </extension></archive>"""
    events = "x;y;z;w\nc;2022-12-31;40;-6.5\na;2020-01-02;42.5;-7.25\nb;2021-07-04;41.75;-8.125\n"
    found = '"Rana ibérica",a,\nRana ibérica,b,absent\nRana ibérica,c,\n'
    zipped(path, {"meta.xml": meta, "e.txt": events, "o.txt": found.encode("latin-1")})


WRITERS = {
    "gzip": lambda path: path.write_bytes(gzip.compress(FROGS.to_csv(sep="\t").encode())),
    "zip": lambda path: zipped(
        path, {"a/frogs.csv": FROGS.to_csv(), "weather.csv": "day,rain\n1,2"}
    ),
    "workbook": workbook,
    "parquet": FROGS.to_parquet,
    "geoparquet": geoparquet,
    "geojson": lambda path: gis_file(path, "GeoJSON"),
    "geopackage": lambda path: gis_file(path.with_suffix(".gpkg"), "GPKG").rename(path),
    "shapefile": shapefile,
    "darwin core": event_core_archive,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_kind_of_file_gives_the_same_records(tmp_path, kind):
    WRITERS[kind](path := tmp_path / "upload")
    records = read_records(read_table(path), RecordOptions())
    assert (records.x.tolist(), records.y.tolist()) == (list(FROGS.lon), list(FROGS.lat))
    assert (records.present.tolist(), records.species) == ([True, False, True], {"Rana ibérica": 2})
    assert records.dates("").start.tolist() == pytest.approx(
        [2020 + 1 / 366, 2021 + 184 / 365, 2022 + 364 / 365], abs=1e-9
    )


def test_a_workbook_keeps_its_row_numbers_and_asks_between_sheets(tmp_path):
    workbook(path := tmp_path / "book", Spring=FROGS, Autumn=FROGS.head(1))
    with pytest.raises(InputError, match="several tables: “Spring”, “Autumn”"):
        read_table(path)
    assert read_table(path, sheet="spring").rows.tolist() == [5, 6, 7]


def test_a_gis_file_brings_its_crs(tmp_path):
    x, y = Transformer.from_crs(4326, 25829, always_xy=True).transform(FROGS.lon, FROGS.lat)
    table = read_table(gis_file(tmp_path / "utm.gpkg", "GPKG", shapely.points(x, y), "EPSG:25829"))
    records = read_records(table, RecordOptions())
    assert (records.crs, records.x.tolist()) == ("EPSG:25829", list(x))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_rows_survive_being_cut_into_blocks(tmp_path, monkeypatch, separator):
    monkeypatch.setattr(delimited, "_BLOCK", 97)
    notes = ["plain"] * 250 + ['two\n"lines"', "plain", "é"] * 40
    table = pd.DataFrame({"lon": np.arange(370) / 4, "lat": 1.5, "note": notes})
    table.to_csv(tmp_path / "long.csv", sep=separator, index=False, encoding="latin-1")
    read = read_table(tmp_path / "long.csv")
    assert read.cells("note").to_pylist() == notes
    assert read.rows.tolist() == list(range(2, 372))


def test_a_ragged_row_keeps_its_place(tmp_path):
    (tmp_path / "r.csv").write_text("lon,lat,note\n1,2,a\n3,4\n\n5,6,c,,\n7,8,d\n")
    table = read_table(tmp_path / "r.csv")
    assert (table.numbers("lon")[0].tolist(), table.rows.tolist()) == ([1, 3, 5, 7], [2, 3, 5, 6])


def _bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.csv", b"lon,lat\n1,2\n")
    # Only the declared size can be known at once, and no more than that is ever unpacked.
    content = bytearray(path.read_bytes())
    at = content.rindex(b"PK\1\2") + 24
    content[at : at + 4] = (4 * 10**9).to_bytes(4, "little")
    path.write_bytes(content)


def _far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "lon", 1
    book.save(path)


def _empty_shell(path):
    layout = {"tiled": True, "blockxsize": 4096, "blockysize": 4096, "sparse_ok": True}
    rasterio.open(
        path,
        "w",
        "GTiff",
        90_000,
        90_000,
        1,
        "EPSG:4326",
        Affine(0.001, 0, 0, 0, -0.001, 45),
        "uint8",
        **layout,
    ).close()


def _netcdf(path, side, **storage):
    with h5py.File(path, "w") as file:
        values = file.create_dataset("v", (side, side), "f4", **storage)
        for axis, name in enumerate(("lat", "lon")):
            (scale := file.create_dataset(name, data=np.linspace(0, 9, side))).make_scale(name)
            values.dims[axis].attach_scale(scale)


HOSTILE = {
    "zip bomb": (_bomb, "unpacks to over"),
    "gzip bomb": (
        lambda p: p.write_bytes(gzip.compress(b"1,2\n" * 2**22) * 600),
        "unpacks to over|no header",
    ),
    "gzip bomb with a header": (
        lambda p: p.write_bytes(gzip.compress(b"x,y\n") + gzip.compress(b" " * 2**24) * 600),
        "unpacks to over",
    ),
    "climbing path": (lambda p: zipped(p, {"../../a.csv": "x,y\n1,2"}), "outside itself"),
    "absolute path": (lambda p: zipped(p, {"C:\\layers\\a.tif": "x"}), "outside itself"),
    "stray cell": (_far_cell, "spans over"),
    "empty shell": (_empty_shell, "too large"),
    "boastful grid": (
        lambda p: p.write_text(
            "ncols 20000\nnrows 20000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n"
        ),
        "fewer cells|not a raster",
    ),
    "boastful NetCDF": (lambda p: _netcdf(p, 90_000, chunks=(100, 100)), "too large"),
    "NetCDF of another file": (
        lambda p: _netcdf(p, 2, external=[(str(p.parent / "secret"), 0, 16)]),
        "refers to other files",
    ),
}


def test_hostile_files_are_refused_under_a_memory_cap(tmp_path):
    for name, (write, _) in HOSTILE.items():
        write(tmp_path / name)
    script = """
import sys
from pathlib import Path
from rangecast.errors import InputError
from rangecast.intake.inspection import inspect_path
from rangecast.intake.options import RecordOptions
for path in sys.argv[1:]:
    try:
        print("accepted", inspect_path(Path(path), RecordOptions()).kind)
    except InputError as error:
        print(error)
"""
    done = subprocess.run(
        [RANGECAST[0], "-c", script, *HOSTILE],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30)),
    )
    assert done.returncode == 0, done.stderr
    for (name, (_, message)), said in zip(HOSTILE.items(), done.stdout.splitlines(), strict=True):
        assert any(one in said for one in message.split("|")), (name, said)


def test_a_raster_that_points_at_another_file_is_refused_in_a_zip_too(tmp_path):
    vrt = (
        '<VRTDataset rasterXSize="1" rasterYSize="1"><VRTRasterBand dataType="Byte"/></VRTDataset>'
    )
    with pytest.raises(InputError, match="not a raster"):
        open_layers([zipped(tmp_path / "layers.zip", {"a.tif": vrt})])
