"""Finding the header below titles and notes."""

import re
from collections import Counter
from collections.abc import Sequence

from rangecast.intake.numbers import is_number
from rangecast.intake.roles import LATITUDE, LONGITUDE, MINUTES, SECONDS, SIDE, names_coordinates
from rangecast.spelling import name_key

PROBED_ROWS = 200
_ANGLE = re.compile(r"[NSEW]? ?-?\d[\d.,]* ?[°º˚]")


def _holds_data(row: Sequence[str]) -> bool:
    return any(is_number(cell) or _ANGLE.match(cell) for cell in row)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def header_row(rows: Sequence[Sequence[str]]) -> int:
    """The last row of words before the data begin; titles and notes above it are narrower."""
    filled = list(map(_filled, rows))
    usual = Counter(count for count in filled if count > 1).most_common(1)
    needed = max(2, usual[0][0] - 1) if usual else 1
    wide = [index for index, count in enumerate(filled) if count >= needed]
    leading = wide[:1]
    for index in wide[1:]:
        if _holds_data(rows[index]):
            break
        leading.append(index)
    return max(leading, key=lambda index: filled[index], default=0)


def find_header(rows: Sequence[Sequence[str]]) -> tuple[int, list[str]]:
    """The header's last row, and its names. It may take two rows, with coordinates in the lower."""
    at = header_row(rows)
    for lower in (at, at + 1):
        if not 0 < lower < len(rows) or not names_coordinates(names := rows[lower]):
            continue
        above = rows[lower - 1]
        pairs = list(zip(names, above, strict=False))
        if (
            _filled(above) > 1
            and any(upper.strip() and not own.strip() for own, upper in pairs)
            and not (names_coordinates(above) or _holds_data(above) or _holds_data(names))
        ):
            whole = [own if own.strip() else upper for own, upper in pairs]
            return lower, _with_angle_parts([*whole, *names[len(whole) :]])
    return at, _with_angle_parts(rows[at])


def _with_angle_parts(header: Sequence[str]) -> list[str]:
    """In `Lat, Min, Sec, Long, Min, Sec`, each part belongs to the coordinate before it."""
    names, axis, split = list(header), "", set()
    for index, name in enumerate(header):
        # R and pandas number the repeats of a name.
        part = re.sub(r"[._ ]*\d+$", "", name.strip(' "'))
        if axis and re.fullmatch(f"{MINUTES}|{SECONDS}|{SIDE}", name_key(part)):
            names[index] = f"{axis} {part}"
            split.add(axis)
        else:
            found = re.match(f"{LONGITUDE}|{LATITUDE}", name_key(name))
            axis = found[0] if found else ""
    return names if len(split) > 1 else list(header)
