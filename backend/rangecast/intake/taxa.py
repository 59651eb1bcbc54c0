"""Which other species the same people would have recorded."""

from typing import NamedTuple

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
# A column that differs among the species' own rows is about places or individuals.
_LEAST_AGREEMENT = 0.9


class Kin(NamedTuple):
    rows: Bools
    shared: str
    """What they have in common."""
    declared: bool = False
    """Whether the file puts them in one group, and not merely in one taxon."""


def kin_of(own: Records, others: Records) -> Kin:
    """The rows of `others` in the species' own group or taxon."""
    for pattern in _SHARED:
        if column := column_named(own.table, pattern):
            words = own.table.text(column)[own.present]
            words = words[words != ""]
            word = str(words.mode().iloc[0]) if len(words) else ""
            agreeing = (words.str.casefold() == word.casefold()).sum()
            if word.casefold() not in _TOO_BROAD and agreeing >= _LEAST_AGREEMENT * len(words):
                same = others.table.text(column).str.casefold() == word.casefold()
                shared = f"those whose “{column}” is “{word}”"
                return Kin(same.to_numpy(bool), shared, declared=pattern == GROUP)
    name = next(iter(own.species), "")
    if not looks_latin(" ".join(name.split()[:2])):
        return Kin(np.zeros(len(others), dtype=bool), "")
    (codes, names), genus = others.names, name.split()[0]
    related = [other.casefold().split()[:1] == [genus.casefold()] for other in names]
    return Kin(np.array(related)[codes], f"those of the genus {genus}")
