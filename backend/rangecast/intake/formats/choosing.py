"""Which of a file's tables is meant."""

from collections.abc import Mapping, Sequence

from rangecast.errors import InputError, Undecided, listing
from rangecast.intake.names import bind
from rangecast.intake.roles import names_coordinates


def choose_table(
    headers: Mapping[str, Sequence[str | None]], wanted: str | None, noun: str, label: str
) -> str:
    """The one that is asked for, the only one, or the only one with coordinates."""
    if not headers:
        raise InputError(f"“{label}” holds no table. It needs a header row and a row per record.")
    if wanted:
        return bind([wanted], headers, noun, "Choose one of them (--sheet).")[wanted]
    located = [name for name, header in headers.items() if names_coordinates(filter(None, header))]
    if len(likely := located or list(headers)) > 1:
        raise Undecided(
            f"“{label}” holds several tables: {listing(likely)}. Choose a {noun} (--sheet).",
            headers,
        )
    return likely[0]
