"""Predicting over layers, and writing the maps of a run."""
