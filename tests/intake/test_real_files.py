"""Every file of the public data, against the counts that its description gives."""

import numpy as np
import pandas as pd
import pytest
import rasterio

from rangecast.geo.crs import WGS84
from rangecast.geo.stack import Stack
from rangecast.intake.combining import gather_records
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.inspection import inspect_path, table_at
from rangecast.intake.locating import cells_of
from rangecast.intake.options import RecordOptions
from tests.intake.test_formats import zipped

NSW_SITES = {
    "ba": 570,
    "db": 702,
    "nb": 1137,
    "ot": 2075,
    "ou": 1309,
    "rt": 1036,
    "ru": 909,
    "sr": 1008,
}
TABLES = {
    "acaule/acaule.csv": {"rows": 1366, "located": 1082, "columns": 25, "species": 1},
    "anguilla/test.csv": {"rows": 500, "located": 0},
    "anguilla/train.csv": {"rows": 1000, "located": 0, "columns": 14},
    "australia/species.csv": {"rows": 500, "response": "occ"},
    "australia/species_pb.csv": {"rows": 10243, "zeros": 10000},
    "bradypus/biome_codes.csv": {"located": 0},
    "bradypus/occurrences.csv": {"rows": 116, "presences": 116},
    "corsican_nuthatch/table.csv": {"rows": 1533, "presences": 783, "predictor_columns": 19},
    "files/ebird/ebd_sample.txt": {"rows": 400, "species": 3},
    "files/ebird/ebd_singapore.txt": {"rows": 283, "species": 3},
    "files/ebird/ebd_singapore_sampling.txt": {"rows": 729, "presences": None},
    "files/gbif_dwca/0000066-140928181241064.zip": {"rows": 470, "located": 145},
    "files/gbif_dwca/0169441-210914110416597.zip": {"rows": 2207, "species": 1},
    "files/gbif_simple/0009886-250127130748423.csv": {"rows": 91, "located": 83, "columns": 50},
    "files/gbif_simple/0009886-250127130748423.zip": {"rows": 91, "located": 83, "columns": 50},
    "files/inaturalist/observations.csv": {"rows": 47, "species": 21, "columns": 35},
    "files/maxent/background_swd.csv": {"rows": 2000, "zeros": 2000},
    "files/maxent/bradypus_swd.csv": {"rows": 116, "predictor_columns": 9},
    "files/obis/abra_alba.csv": {"rows": 2093, "columns": 44, "presences": 2093},
    "files/regions/countries.zip": {"polygons": 177},
    "files/regions/luxembourg_cantons.zip": {"polygons": 12},
    "files/regions/zion_national_park.gpkg": {"polygons": 1},
    "french_birds/counts.csv": {"rows": 2006, "species": 20},
    "horses/occurrences.csv": {"rows": 788, "date_column": "time_bp"},
    "irish_sea_rays/grids.csv.gz": {"located": 75000, "predictor_columns": 7},
    "irish_sea_rays/samples.csv": {"located": 2244, "presences": None},
    "lacerta/occurrences.csv": {"located": 1268, "x_column": "longitude"},
    "lacerta/target_group_background.csv": {"located": 34677},
    "mammals/species.csv": {"located": 2488, "species": 6},
    "myrcia/calibration_area.gpkg": {"kind": "zones"},
    "myrcia/occurrences.csv": {"located": 51},
    "myrcia/occurrences_uncleaned.csv": {"rows": 64},
    **{f"nceas/{region}/border.gpkg": {"kind": "zones"} for region in ("AWT", "NSW", "SWI")},
    **{
        f"nceas/{region}/train_bg.csv.gz": {"zeros": 10000, "predictor_columns": 13}
        for region in ("AWT", "NSW", "SWI")
    },
    **{f"nceas/NSW/test_{group}.csv.gz": {"rows": rows} for group, rows in NSW_SITES.items()},
    "nceas/AWT/test_bird.csv.gz": {"rows": 340, "species": 20, "predictor_columns": 13},
    "nceas/AWT/test_plant.csv.gz": {"rows": 102, "species": 20},
    "nceas/AWT/train_po.csv.gz": {"presences": 3806, "species": 40, "predictor_columns": 13},
    "nceas/NSW/train_po.csv.gz": {"presences": 3323, "species": 54},
    "nceas/SWI/test.csv.gz": {"rows": 10013, "species": 30},
    "nceas/SWI/train_po.csv.gz": {"presences": 35105, "species": 30},
    "sasquatch/occurrences.csv": {"rows": 2150, "left_out": {"impossible coordinates": 3}},
    "setophaga/bba.csv": {"rows": 5165, "response": "NPres"},
    "setophaga/bbs.csv": {"presences": 45, "response_type": "counts"},
    "tinamou/ebird.csv": {"presences": 315},
    "tinamou/gbif.csv": {"presences": 63},
    "tinamou/parks.csv": {"rows": 26, "presences": 14},
    "tinamou/region.geojson": {"polygons": 1},
    "uk_birds/atlas_2008.csv": {"rows": 2833, "species": 227},
    "uk_birds/ring_ouzel.csv": {"rows": 303, "presences": 30},
    "uk_birds/yellowhammer.csv": {"rows": 301, "presences": 161},
}
# Layers, rows, columns, and those that are categorical. A folder stands for its rasters.
RASTERS = {
    "anguilla/layers": (11, {196, 250}, []),
    "australia/layers": (4, {452, 534}, []),
    "bradypus/layers": (9, {192, 186}, ["biome"]),
    "files/grd": (2, {192, 186}, ["biome"]),
    "files/grd/UK_bioclim.zip": (19, {122, 66}, []),
    "files/maxent": (3, {192, 186}, ["biome"]),
    "files/netcdf/bcsd_obs_1999.nc": (24, {33, 81}, []),
    "files/netcdf/oisst_0_360.nc": (4, {90, 180}, []),
    "files/netcdf/tos_O1_2001-2002.nc": (24, {170, 180}, []),
    "horses/climate.nc": (20, {150, 360}, [f"biome@{age}BP" for age in range(20_000, -1, -5000)]),
    "lacerta/future": (4, {49, 87}, []),
    "lacerta/present": (20, {49, 87}, []),
    "mammals": (10, {47, 120}, []),
    "myrcia/bias.tif": (1, {52, 40}, []),
    "myrcia/current.tif": (5, {52, 40}, ["SoilType"]),
    "myrcia/future": (32, {52, 40}, []),
    "setophaga/covariates.tif": (2, {262, 599}, []),
    "tinamou/covariates.tif": (3, {117, 120}, []),
    "uk_birds": (38, {122, 66}, []),
    "worldclim": (19, {1080, 2160}, []),
}


def test_no_file_goes_untested(shared):
    files = [
        file.relative_to(shared / "data")
        for file in (shared / "data").rglob("*.*")
        if file.is_file()
    ]
    rasters = (".tif", ".asc", ".grd", ".gri")
    untested = [
        str(file)
        for file in files
        if str(file) not in TABLES | RASTERS
        and not (file.suffix in rasters and str(file.parent) in RASTERS)
        and file.parent.name != "api"
    ]
    assert untested == ["README.md"]


@pytest.mark.parametrize("file", TABLES)
def test_a_table_has_its_documented_counts(shared, file):
    info = inspect_path(shared / "data" / file, RecordOptions())
    for name, expected in TABLES[file].items():
        found = getattr(info, name)
        assert (
            len(found) if isinstance(found, list | dict) and isinstance(expected, int) else found
        ) == expected, name


@pytest.mark.parametrize("file", RASTERS)
def test_a_raster_has_its_documented_layers(shared, file):
    layers = open_layers([shared / "data" / file])
    sides = {side for layer in layers for side in (layer.grid.width, layer.grid.height)}
    assert (len(layers), sides, [one.name for one in layers if one.categorical]) == RASTERS[file]


def values(path, name, x=None, y=None):
    (layer,) = [one for one in open_layers([path]) if one.name == name]
    grid = layer.grid
    cells = (
        np.arange(grid.width * grid.height)
        if x is None
        else cells_of(np.array(x), np.array(y), WGS84, grid)
    )
    return Stack([layer], grid).values_at(cells)[name]


@pytest.mark.parametrize("name", ["bio1", "biome"])
def test_text_grids_and_r_grids_equal_their_geotiffs(shared, tmp_path, name):
    data = shared / "data"
    pair = {file.name.upper(): file.read_bytes() for file in (data / "files/grd").glob(f"{name}.*")}
    expected = values(data / f"bradypus/layers/{name}.tif", name)
    np.testing.assert_array_equal(values(data / f"files/maxent/{name}.asc", name), expected)
    np.testing.assert_array_equal(values(data / f"files/grd/{name}.grd", name), expected)
    np.testing.assert_array_equal(values(zipped(tmp_path / "r.zip", pair), name.upper()), expected)


@pytest.mark.parametrize(
    ("file", "name", "band", "x", "y"),
    [
        ("files/netcdf/oisst_0_360.nc", "sst", 1, [-30.2, 150.2], [-41.3, 20.4]),
        ("files/netcdf/tos_O1_2001-2002.nc", "tos@2002-02", 14, [-30.2, 150.2], [-41.3, 20.4]),
        ("files/netcdf/bcsd_obs_1999.nc", "tas@1999-07", 7, [-84.1, -78.3], [33.4, 36.6]),
        ("horses/climate.nc", "BIO1@15000BP", 2, [2.2, 100.2], [46.3, 30.4]),
    ],
)
def test_netcdf_agrees_with_gdals_own_reader(shared, file, name, band, x, y):
    with rasterio.open(f"NETCDF:{shared / 'data' / file}:{name.partition('@')[0]}") as theirs:
        east = np.mod(x, 360) if theirs.bounds.right > 181 else x
        stored = np.ravel(list(theirs.sample(zip(east, y, strict=True), band)))
        expected = stored * theirs.scales[band - 1]
    np.testing.assert_allclose(values(shared / "data" / file, name, x, y), expected, rtol=1e-6)


def test_a_table_of_grid_points_loses_none(shared):
    file = shared / "data/irish_sea_rays/grids.csv.gz"
    points = pd.read_csv(file)
    np.testing.assert_array_equal(
        values(file, "Depth", points.Longitude, points.Latitude), points.Depth.to_numpy("float32")
    )
    assert np.isfinite(values(file, "Depth")).sum() == 75_000


def test_ebird_non_detections_are_its_complete_checklists(shared, tmp_path):
    files = [shared / f"data/files/ebird/ebd_singapore{end}.txt" for end in ("", "_sampling")]
    seen, lists = (pd.read_csv(file, sep="\t", quoting=3, dtype=str) for file in files)
    lists = lists[lists["ALL SPECIES REPORTED"] == "1"]
    outing = lists["GROUP IDENTIFIER"].fillna(lists["SAMPLING EVENT IDENTIFIER"])
    with_it = seen["SAMPLING EVENT IDENTIFIER"][seen["SCIENTIFIC NAME"] == "Todiramphus chloris"]
    detections = outing[lists["SAMPLING EVENT IDENTIFIER"].isin(with_it)].nunique()

    both = zipped(tmp_path / "download.zip", {file.name: file.read_bytes() for file in files})
    for first, also in ((files[0], [str(files[1])]), (files[1], [str(files[0])]), (both, None)):
        records = gather_records(
            read_table(first), RecordOptions(species="Todiramphus chloris", also=also), table_at
        )
        assert (records.read, len(records), records.present.sum()) == (
            729,
            outing.nunique(),
            detections,
        )
