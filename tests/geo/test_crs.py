import numpy as np
import pytest
from pyproj import CRS, Transformer

from rangecast.geo.crs import transform


@pytest.mark.parametrize(
    ("code", "lon", "lat"), [(4326, 179.5, -17), (27700, -2, 54), (7845, 140, -30), (3035, 9, 50)]
)
def test_a_local_projection_is_reached_as_proj_would_reach_it(code, lon, lat):
    crs, local = CRS(code), CRS(f"+proj=laea +lon_0={lon} +lat_0={lat} +datum=WGS84")
    here = np.random.default_rng(0).uniform(-2e5, 2e5, (2, 50))
    there = np.array(Transformer.from_crs(local, crs, always_xy=True).transform(*here))
    close = 1e-8 if crs.is_geographic else 1e-3
    np.testing.assert_allclose(transform(*here, local, crs), there, atol=close, rtol=0)
    np.testing.assert_allclose(transform(*there, crs, local), here, atol=0.01, rtol=0)
