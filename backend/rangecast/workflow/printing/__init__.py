"""Print maps, which `figures.py` puts together."""
