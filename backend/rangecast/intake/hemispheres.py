"""Hemispheres that are said apart from the number: in a column of their own, or in the header."""

import re

import numpy as np

from rangecast.arrays import Bools, Floats
from rangecast.errors import InputError
from rangecast.intake.roles import LATITUDE, LONGITUDE, SIDE, UNIT, column_named
from rangecast.intake.tables import Table
from rangecast.spelling import name_key

_WORDS = {
    "N": "n|north(ern)?|norte|nord|noord",
    "S": "s|south(ern)?|sur|sul|s[uü]d|zuid",
    "E": "e|east(ern)?|este?|leste|oo?st",
    "W": "w|west(ern)?|oeste|ouest|ovest",
    "O": "o",
}


def _letter(word: str) -> str:
    bare = word.casefold().strip("°. ")
    return next((letter for letter, words in _WORDS.items() if re.fullmatch(words, bare)), "")


def refuse_letter_o(table: Table, column: str, rows: Bools) -> None:
    if rows.any():
        raise InputError(
            f"{table.cite(column, rows)} has an O, which could be west (oeste, ouest) or east "
            "(Ost). Write W or E."
        )


def with_side_column(
    table: Table, values: Floats, stem: str, hemispheres: str
) -> tuple[Floats, Bools]:
    """The values with their signs, and the rows for which such a column gives one."""
    plain = "ns|sn|northsouth" if hemispheres == "NS" else "ew|we|eo|ow|eastwest"
    own = hemispheres.replace("W", "WO")
    for pattern in (stem + SIDE, plain, "hem|hemi|hemisphere"):
        if not (column := column_named(table, pattern)):
            continue
        codes, words = table.coded(column)
        letters = np.array([_letter(word) for word in words], dtype=str)[codes]
        if not (said := np.isin(letters, list(own))).any():
            continue
        if (strange := ~said & table.where(column, bool) & ~np.isnan(values)).any():
            raise InputError(
                f"{table.cite(column, strange)} is no hemisphere of this coordinate. Write "
                f"{' or '.join(hemispheres)}."
            )
        # An O is whichever side the column's other letter is not.
        east, west = "E" in letters, "W" in letters
        if east == west:
            refuse_letter_o(table, column, (letters == "O") & (values > 0))
        negative = np.isin(letters, ["S", "W", *["O"] * (east and not west)])
        return np.where(negative, -np.abs(values), values), said
    return values, np.zeros(len(values), dtype=bool)


def with_header_sign(
    table: Table, column: str, partner: str, values: Floats, bare: Bools
) -> Floats:
    """As in `Latitude (°S)`. `bare` marks the rows that name no hemisphere themselves."""
    pattern = f"(?:{LATITUDE}{UNIT}(?P<s>s|south)|{LONGITUDE}{UNIT}(?P<w>w|west|o))"
    found = re.fullmatch(pattern, name_key(column))
    # The s of `lats` beside `lons` is a plural.
    if not found or (found["s"] == "s" and name_key(partner).endswith("s")):
        return values
    positive, negative = bare & (values > 0), bare & (values < 0)
    if found["w"] == "o" and positive.any():
        raise InputError(
            f"The O of column “{column}” could be west (oeste, ouest) or east (Ost). Write W or E."
        )
    if positive.any() and negative.any():
        raise InputError(
            f"{table.cite(column, negative)} is negative under a header that names the hemisphere, "
            "and others are not. Make south and west negative, and take it out of the header."
        )
    return np.where(positive, -values, values)
