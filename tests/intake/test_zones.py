"""Reading named polygons."""

import numpy as np
import pytest
import shapely

from devtools.small_files import write_csv
from rangecast.errors import InputError
from rangecast.geo.areas import polygon_km2
from rangecast.intake import zones as reading
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.zones import zones_of
from tests.support.zones import write_zones


def test_untidy_shapes_are_mended_and_reported(tmp_path):
    shapes = [
        ("NA", shapely.box(0, 0, 1, 1)),
        ("NA", shapely.box(0.5, 0, 2, 1)),
        ("Bow tie", shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])),
        (None, shapely.Polygon([(179, 0), (-178, 0), (-178, 1), (179, 1)])),
        ("Road", shapely.LineString([(0, 0), (1, 1)])),
        ("Nothing", None),
    ]
    zones = zones_of(read_table(write_zones(tmp_path / "z.geojson", shapes)))
    assert zones.names == ["NA", "Bow tie", "Shape 4"]
    np.testing.assert_allclose(shapely.area(zones.shapes), [2, 2, 3])
    merged, empty, mended = zones.notes
    assert ("“NA”" in merged, "“Road”, “Nothing”" in empty, "“Bow tie”" in mended) == (True,) * 3


def test_a_projected_file_keeps_its_area(tmp_path):
    square = {"Park": shapely.box(4e6, 3e6, 4.3e6, 3.2e6)}
    zones = zones_of(read_table(write_zones(tmp_path / "z.geojson", square, "EPSG:3035")))
    assert polygon_km2(zones.shapes) == pytest.approx([60_000], rel=1e-5)


@pytest.mark.parametrize(
    ("shapes", "column", "message"),
    [
        ({"a": shapely.Point(0, 0)}, None, "no polygons"),
        ({"a": shapely.LineString([(0, 0), (1, 1)])}, None, "only lines"),
        ({"a": shapely.box(4e6, 3e6, 5e6, 4e6)}, None, "impossible"),
        ({"a": shapely.box(0, 0, 1, 1)}, "unit", "--zone-column"),
        (dict.fromkeys("abcd", shapely.box(0, 0, 1, 1)), None, "the limit is 3"),
    ],
)
def test_refusals(tmp_path, monkeypatch, shapes, column, message):
    monkeypatch.setattr(reading, "MOST_ZONES", 3)
    with pytest.raises(InputError, match=message):
        zones_of(read_table(write_zones(tmp_path / "z.geojson", shapes)), column)


def test_records_are_no_zones(tmp_path):
    with pytest.raises(InputError, match="no polygons"):
        zones_of(read_table(write_csv(tmp_path / "r.csv", lon=[1], lat=[2])))


@pytest.mark.parametrize(
    ("file", "name", "km2"),
    [
        ("luxembourg_cantons.zip", "Clervaux", 312),
        ("zion_national_park.gpkg", "Zion National Park", 595),
    ],
)
def test_real_zones_are_named_and_have_their_known_area(shared, file, name, km2):
    zones = zones_of(read_table(shared / "data/files/regions" / file))
    assert (zones.names[0], polygon_km2(zones.shapes)[0]) == (name, pytest.approx(km2, rel=0.02))
