"""Which other species the same people would have recorded."""

import numpy as np

from rangecast.arrays import Bools
from rangecast.intake.names import looks_latin
from rangecast.intake.records import Records
from rangecast.intake.roles import column_named

GROUP = "(taxon|taxonomic|species|target|survey)?group(name)?|guild"
# The broadest that one recorder still covers comes first.
_SHARED = (GROUP, "(taxon)?class(name)?", "iconictaxon(name)?", "(taxon)?order(name)?", "family")
# Nobody records all insects.
_TOO_BROAD = ("insecta", "animalia", "")


def kin_of(own: Records, others: Records) -> tuple[Bools, str]:
    """The rows of `others` in the species' own group or taxon, and what they have in common."""
    for pattern in _SHARED:
        if column := column_named(own.table, pattern):
            words = own.table.text(column)[own.present]
            word = str(words[words != ""].mode().iloc[0]) if (words != "").any() else ""
            if word.casefold() not in _TOO_BROAD:
                same = others.table.text(column).str.casefold() == word.casefold()
                return same.to_numpy(bool), f"those whose “{column}” is “{word}”"
    name = next(iter(own.species), "")
    if not looks_latin(" ".join(name.split()[:2])):
        return np.zeros(len(others), dtype=bool), ""
    (codes, names), genus = others.names, name.split()[0]
    related = [other.casefold().split()[:1] == [genus.casefold()] for other in names]
    return np.array(related)[codes], f"those of the genus {genus}"
