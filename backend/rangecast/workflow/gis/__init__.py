"""A result for a GIS: polygons and styles."""
