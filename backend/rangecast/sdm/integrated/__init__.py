"""One joint likelihood over several sources of records, with a Matérn field.

`fitting.fit_integrated` takes `sources.Source`s and gives a `form.Joint`. Every spec imports
`settings` and `form`, so neither they nor this file may import SciPy or Numba.
"""
