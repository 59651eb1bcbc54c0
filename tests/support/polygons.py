import pandas as pd
import pyogrio.raw
import shapely


def read_polygons(path):
    """A GIS file's fields, with its shapes as `geometry`."""
    about, _, shapes, fields = pyogrio.raw.read(path)
    columns = dict(zip(about["fields"], fields, strict=True))
    return pd.DataFrame(columns | {"geometry": shapely.from_wkb(shapes)})
