"""File formats. Tables of every kind become text in Parquet; grids become GDAL rasters."""
