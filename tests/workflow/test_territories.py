"""The zones and layers of those who bring none."""

import json
from types import SimpleNamespace

import pytest
import shapely

from rangecast.errors import InputError
from rangecast.intake.formats.table_files import read_table
from rangecast.workflow.layers.fetching import chosen_extent
from rangecast.workflow.preparing.areas import Area, Areas, Geography
from rangecast.workflow.spec import Spec
from rangecast.workflow.zones.territories import require_on_land, territories_of


def mapped(bounds, **area):
    summary = SimpleNamespace(map=SimpleNamespace(crs="EPSG:4326", lonlat_bounds=bounds))
    return SimpleNamespace(summary=summary, spec=Spec(area={"map": area}))


def unreachable():
    raise InputError("Natural Earth cannot be reached.")


def test_a_country_is_divided_into_its_own_provinces_or_else_stays_whole(tmp_path):
    listed = [("Cusco", "Peru", -73), ("Puno", "Peru", -71), ("La Paz", "Bolivia", -69)]
    features = [
        {
            "type": "Feature",
            "properties": {"name": name, "admin": country},
            "geometry": shapely.box(west, -15, west + 2, -12).__geo_interface__,
        }
        for name, country, west in listed
    ]
    file = tmp_path / "provinces.geojson"
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    peru = mapped((-82, -19, -68, 0), kind="place", place="Peru")
    assert list(territories_of(peru, lambda: read_table(file)).names) == ["Cusco", "Puno"]
    whole = territories_of(peru, unreachable)
    assert list(whole.names) == ["Peru"]
    assert "cannot be reached" in whole.notes[-1]


def test_a_map_across_180_degrees_finds_its_countries():
    assert list(territories_of(mapped((176, -19, 182, -16)), unreachable).names) == ["Fiji"]


def test_the_sea_has_no_countries():
    with pytest.raises(InputError, match="own zones"):
        territories_of(mapped((-40, 20, -30, 30)), unreachable)
    with pytest.raises(InputError, match="own zones"):
        require_on_land(inside_km2=10, mapped_km2=100)


def test_layers_that_were_cut_for_one_country_fall_short_of_another():
    box, geography = (-82, -19, -68, 1), Geography(find=None, provinces=unreachable)
    peru, bolivia = (Area(kind="place", place=name) for name in ("Peru", "Bolivia"))
    assert not chosen_extent(Areas(map=peru), geography).exceeds(box)
    following = [Areas(training=bolivia, map=Area(kind=kind)) for kind in ("training", "auto")]
    for areas in (Areas(map=bolivia), *following):
        assert chosen_extent(areas, geography).exceeds(box)
