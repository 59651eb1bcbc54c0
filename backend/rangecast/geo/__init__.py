"""Grids, true cell areas, projections, and windowed reading and writing of rasters."""
