"""Finding the header below titles and notes."""

from collections import Counter
from collections.abc import Sequence

from rangecast.intake.numbers import is_number

PROBED_ROWS = 200


def header_row(rows: Sequence[Sequence[str]]) -> int:
    """The last row of words before the data begin; titles and notes above it are narrower."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(count for count in filled if count > 1).most_common(1)
    needed = max(2, usual[0][0] - 1) if usual else 1
    wide = [index for index, count in enumerate(filled) if count >= needed]
    leading = wide[:1]
    for index in wide[1:]:
        if any(map(is_number, rows[index])):
            break
        leading.append(index)
    return max(leading, key=lambda index: filled[index], default=0)
