"""The integrated model in a run: its sources, how it is judged, and its maps."""
