import json
import time
from urllib.parse import unquote

import numpy as np
import pytest
import rasterio
import xarray

from devtools.services import free_port
from devtools.small_files import write_raster
from rangecast.errors import InputError
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.options import RecordOptions
from rangecast.intake.places import find_place
from rangecast.intake.records import read_records
from rangecast.intake.services.catalogue import LayerOrder
from rangecast.intake.services.layers import fetch_layers, provinces, resolved, usual_order
from rangecast.intake.services.records import fetch_records, look_up
from rangecast.intake.services.settings import ServiceSettings
from rangecast.progress import SILENT
from tests.support.rasters import sample_raster


@pytest.fixture
def mock(services, shared):
    services.reset()
    yield services
    services.reset()


@pytest.fixture
def settings(mock, tmp_path):
    return ServiceSettings(data_dir=tmp_path / "data", **mock.settings)


@pytest.fixture
def fetch(settings, tmp_path):
    def go(name="Encelia californica", source="gbif", bounds=None, **changes):
        changed = ServiceSettings(**dict(settings) | changes)
        fetch_records(source, name, bounds, changed, tmp_path / "records.zip", SILENT)
        return read_records(read_table(tmp_path / "records.zip"), RecordOptions())

    return go


def test_every_page_arrives_with_its_citations(mock, fetch):
    records = fetch(contact="lab@example.org")
    assert records.x.tolist() == [one["decimalLongitude"] for one in mock.encelia]
    assert list(records.species) == ["Encelia californica"]
    cited = "\n".join(records.table.about.citations)
    assert all(one["datasetKey"] in cited for one in mock.encelia)
    assert len({request["query"]["checklistKey"] for request in mock.requests}) == 1
    assert all("lab@example.org" in r["headers"]["User-Agent"] for r in mock.requests)


def test_a_name_is_never_widened_silently(settings):
    assert (
        "despite the spelling"
        in look_up("gbif", "Encelia californicum", None, settings).match.remark
    )
    for name, message in (
        ("Calopteryx splendens", "only the genus “Thibaudia"),
        ("Aso", "knows no"),
    ):
        with pytest.raises(InputError, match=message):
            look_up("gbif", name, None, settings)


def test_a_busy_service_is_waited_for_and_then_given_up_on(mock, fetch):
    mock.faults, started = [429, 503, 0.5], time.monotonic()
    assert len(fetch()) == len(mock.encelia)
    assert time.monotonic() - started >= 1
    mock.faults = [503] * 5
    with pytest.raises(InputError, match=r"GBIF is busy \(status 503\)"):
        fetch()


def test_a_search_beyond_the_deepest_page_is_cut_into_boxes(mock, fetch):
    # Whole degrees put many records on the very lines between boxes.
    places = np.random.default_rng(0).integers([-60, -30], [60, 30], (12_000, 2)).tolist()
    mock.gbif_records = [
        {"key": key, "gbifID": key, "decimalLongitude": x, "decimalLatitude": y}
        for key, (x, y) in enumerate(places)
    ]
    assert sorted(fetch().table.numbers("gbifID")[0]) == list(range(12_000))


def test_a_part_is_never_passed_off_as_the_whole(mock, fetch):
    mock.announced = mock.recorded("gbif_occurrence_page1.json.gz")["count"]
    with pytest.raises(InputError, match="announced 18,596 records but sent"):
        fetch()
    with pytest.raises(InputError, match="announced 18,596 records but sent 100"):
        fetch("Mola mola", "obis")
    mock.announced = 250_000
    with pytest.raises(InputError, match="at most 100,000"):
        fetch()


def test_a_large_set_comes_as_a_download_with_its_doi(mock, fetch):
    mock.announced = 250_000
    records = fetch(bounds=(170, -20, 190, -10), gbif_username="lab", gbif_password="secret")
    assert (records.read, len(records)) == (91, 83)
    assert records.table.about.citations[0].endswith("https://doi.org/10.15468/dl.mock")
    (order,) = [json.loads(request["body"]) for request in mock.requests if request["body"]]
    assert {"type": "equals", "key": "TAXON_KEY", "value": "3118771"} in order["predicate"][
        "predicates"
    ]
    assert len(order["predicate"]["predicates"][-1]["predicates"]) == 2
    with pytest.raises(InputError, match="did not accept the account"):
        fetch(gbif_username="lab", gbif_password="wrong")


def test_obis_is_paged_by_its_cursor(mock, fetch):
    records = fetch("Mola mola", "obis")
    assert (records.read, records.table.text("id").nunique()) == (100, 100)


@pytest.mark.parametrize("cause", ["set to stay offline", "seems to be offline"])
def test_offline_the_message_says_so_and_offers_upload(mock, fetch, cause):
    closed = {"gbif_url": f"http://127.0.0.1:{free_port()}"}
    with pytest.raises(InputError, match=f"{cause}.*upload"):
        fetch(**({"offline": True} if "set" in cause else closed))
    assert not mock.requests


@pytest.fixture
def layers(settings, tmp_path_factory):
    def go(bounds, changes=(), **order):
        changed = ServiceSettings(**dict(settings) | dict(changes))
        return dict(
            fetch_layers(LayerOrder(**order), bounds, changed, tmp_path_factory.mktemp("layers"))
        )

    return go


def test_worldclim_is_resumed_cached_and_cut_across_180(mock, layers, shared):
    mock.faults = [0.4, 0.5]
    order = {"collection": "worldclim", "resolution": "10m", "variables": ["bio1", "BIO_12"]}
    found = layers((170, 60, 190, 70), **order)
    assert [bool(request["headers"]["Range"]) for request in mock.requests] == [False, True, True]
    x, y = np.array([175.1, 184.1]), np.array([65.1, 66.9])
    for name, number in (("bio1", 1), ("bio12", 12)):
        source = shared / f"data/worldclim/wc2.1_10m_bio_{number}.tif"
        assert (
            sample_raster(found[name], x, y).tolist()
            == sample_raster(source, (x + 180) % 360 - 180, y).tolist()
        )
    with rasterio.open(found["bio1"]) as file:
        assert file.shape == (60, 120)
    layers((0, 40, 10, 50), {"offline": True}, **order)
    assert len(mock.requests) == 3


def test_a_futures_band_is_its_variable_and_a_missing_one_is_named(mock, layers, tmp_path):
    bands = np.arange(1, 20, dtype="float32")[:, None, None] * np.ones((6, 6), "float32")
    path = "/worldclim/cmip6/10m/MIROC6/ssp245/wc2.1_10m_bioc_MIROC6_ssp245_2041-2060.tif"
    mock.files[path] = write_raster(tmp_path / "f.tif", bands, cell=1 / 6).read_bytes()
    order = {
        "collection": "worldclim",
        "resolution": "10m",
        "variables": ["bio12"],
        "model": "MIROC6",
        "pathway": "ssp245",
    }
    found = layers((10, 49, 11, 50), **order, period="2041-2060")
    assert sample_raster(found["bio12"], [10.5], [49.5]) == 12
    with pytest.raises(InputError, match="does not offer “MIROC6 ssp245 2081-2100”"):
        layers((10, 49, 11, 50), **order, period="2081-2100")


def test_worldclims_finest_tiles_are_joined(mock, layers, tmp_path):
    for number, west in ((18, -1), (19, 0)):
        tile = write_raster(
            tmp_path / "t.tif", np.full((120, 120), number, "int16"), west, 45, 1 / 120
        )
        mock.files[
            f"/worldclim/climate/worldclim/2_1/tiles/tile/tile_{number}_wc2.1_30s_elev.tif"
        ] = tile.read_bytes()
    found = layers((-1, 44, 1, 45), collection="worldclim", variables=["elevation"])
    assert sample_raster(found["elevation"], [-0.001, 0.001], [44.5, 44.5]).tolist() == [18, 19]


@pytest.mark.parametrize(
    ("root", "future", "path"),
    [
        ("", False, "bio05/1981-2010/CHELSA_bio05_1981-2010_V.2.1.tif"),
        (
            "",
            True,
            "bio05/2041-2070/GFDL-ESM4/ssp370/CHELSA_gfdl-esm4_ssp370_bio05_2041-2070_V.2.1.tif",
        ),
        ("/climatologies", False, "1981-2010/bio/CHELSA_bio5_1981-2010_V.2.1.tif"),
        (
            "/climatologies",
            True,
            "2041-2070/GFDL-ESM4/ssp370/bio/CHELSA_bio5_2041-2070_gfdl-esm4_ssp370_V.2.1.tif",
        ),
    ],
)
def test_chelsa_in_both_layouts_has_its_scale_applied(mock, layers, tmp_path, root, future, path):
    file = write_raster(
        tmp_path / "c.tif", np.full((120, 120), 2981, "uint16"), 9.99986, 49.99986, 1 / 120
    )
    with rasterio.open(file, "r+") as tagged:
        tagged.scales, tagged.offsets = [0.1], [-273.15]
    mock.files[f"/chelsa{root}/{path}"] = file.read_bytes()
    scenario = {"model": "GFDL-ESM4", "pathway": "ssp370", "period": "2041-2070"} if future else {}
    address = {"chelsa_url": mock.settings["chelsa_url"] + root}
    found = layers((10, 49, 11, 50), address, collection="chelsa", variables=["bio5"], **scenario)
    assert sample_raster(found["bio5"], [10.5], [49.5]) == pytest.approx(24.95, abs=1e-4)


def test_an_error_page_is_not_cached_as_a_layer(mock, layers, tmp_path):
    path, order = (
        "/earthenv/consensus_full_class_12.tif",
        {"collection": "earthenv", "variables": ["open_water"]},
    )
    mock.files[path] = b"<html>Down for maintenance</html>"
    with pytest.raises(InputError, match="unsound"):
        layers((10, 49, 11, 50), **order)
    mock.files[path] = write_raster(
        tmp_path / "w.tif", np.full((120, 120), 100, "uint8"), cell=1 / 120
    ).read_bytes()
    assert sample_raster(layers((10, 49, 11, 50), **order)["open_water"], [10.5], [49.5]) == 100


def test_bio_oracle_is_asked_for_the_box_only(mock, layers):
    latitude, longitude = 50.025 + 0.05 * np.arange(20), -3.975 + 0.05 * np.arange(40)
    values = (latitude[:, None] + 0 * longitude)[None]
    axes = {"time": [1.262304e9], "latitude": latitude, "longitude": longitude}
    reply = xarray.Dataset({"o2_mean": (tuple(axes), values)}, axes).to_netcdf(engine="scipy")
    mock.files["/bio_oracle/griddap/o2_baseline_2000_2018_depthsurf.nc"] = bytes(reply)
    found = layers((-4, 50, -2, 51), collection="bio-oracle", variables=["o2_mean"])
    assert sample_raster(found["o2_mean"], [-3], [50.93]) == pytest.approx(50.925)
    (request,), year = mock.requests, "(2010-01-01T00:00:00Z)"
    assert "[" not in request["raw"]
    assert (
        unquote(request["raw"])
        == f"o2_mean[{year}:1:{year}][(50.025):1:(50.975)][(-3.975):1:(-2.025)]"
    )


def test_the_default_layers_suit_the_realm_and_the_area():
    assert usual_order(np.array([-60.0, -65]), np.array([-5.0, -10])).collection == "worldclim"
    assert usual_order(np.array([3.0, -30]), np.array([56.0, 30])).collection == "bio-oracle"
    boxes = [(5, 45, 11, 48), (-25, 25, 20, 55), (-180, -60, 180, 90)]
    sizes = [resolved(LayerOrder(collection="worldclim"), box).resolution for box in boxes]
    assert sizes == ["30s", "2.5m", "10m"]


def test_places_are_found_by_name(mock, settings):
    def province(name, country, west):
        ring = [[west, 0], [west + 1, 0], [west, 1], [west, 0]]
        outline = {"type": "Polygon", "coordinates": [ring]}
        return {
            "type": "Feature",
            "properties": {"name": name, "admin": country},
            "geometry": outline,
        }

    listed = [province("Córdoba", "Spain", 1), province("Córdoba", "Argentina", 5)]
    mock.files["/natural_earth/ne_10m_admin_1_states_provinces.geojson"] = {
        "type": "FeatureCollection",
        "features": listed,
    }

    def find(text):
        return find_place(text, lambda: provinces(settings))

    assert {find(text)[0] for text in ("USA", "the United States", "us")} == {
        "United States of America"
    }
    assert not mock.requests
    assert find("cordoba, AR")[1].bounds == (5, 0, 6, 1)
    for text, message in (
        ("Cordoba", "could be “Córdoba, Argentina”, “Córdoba, Spain”"),
        ("Atlantis", "No country or province"),
    ):
        with pytest.raises(InputError, match=message):
            find(text)
