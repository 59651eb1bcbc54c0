"""Rasters as map tiles, legends and point values."""
