"""The parts of a print map, which `workflow/figures.py` puts together."""
