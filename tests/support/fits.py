"""Counting the fits of every Python process that a test starts."""

import os

_SITECUSTOMIZE = """
from rangecast.sdm.fitting.components import Rows

def counted(*arguments, uncounted=Rows.prepared, **options):
    with open({tally!r}, "a") as tally:
        tally.write(".")
    return uncounted(*arguments, **options)

Rows.prepared = counted
"""


def count_fits(folder, monkeypatch):
    """A function that gives the fits since its last call. Each fit begins by preparing its rows."""
    (tally := folder / "fits").touch()
    (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE.format(tally=str(tally)))
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)

    def fits():
        count = tally.stat().st_size
        tally.write_text("")
        return count

    return fits
