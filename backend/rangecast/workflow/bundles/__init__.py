"""Bundles: all that a run was made from, to make it again elsewhere."""
