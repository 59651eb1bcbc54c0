"""Coordinates written as degrees, minutes and seconds, or with a letter for the hemisphere."""

import re

import numpy as np

_MARKS = re.compile(r"deg|min|sec|[°º˚d:'′’‘´`m\"″”“]")
_NUMBER = r"(\d{1,3}(?:[.,]\d+)?)"
_ANGLE = re.compile(rf"([NSEW])? *([-+−–])? *{_NUMBER}(?: +{_NUMBER})?(?: +{_NUMBER})? *([NSEW])?")


def read_angle(text: str) -> tuple[float, str]:
    """Decimal degrees, NaN if it is no angle, and the hemisphere's letter if there is one."""
    # In 12d34m56s the last letter is no hemisphere.
    bare = _MARKS.sub(" ", re.sub(r"(\dm ?[\d.,]+)s", r"\1", text[:60])).strip().upper()
    if not (found := _ANGLE.fullmatch(bare)):
        return np.nan, ""
    before, sign, *written, after = found.groups()
    parts = [float(part.replace(",", ".")) for part in written if part]
    letter, negative = before or after or "", sign not in (None, "+")
    if (
        (before and after)
        or (negative and letter in ("N", "E"))
        or any(part % 1 for part in parts[:-1])
        or any(part > 60 for part in parts[1:])
    ):
        return np.nan, ""
    degrees = sum(part / 60**place for place, part in enumerate(parts))
    return -degrees if negative or letter in ("S", "W") else degrees, letter
