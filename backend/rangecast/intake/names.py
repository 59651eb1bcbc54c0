"""Matching names as people spell them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from rangecast.errors import InputError, listing


def tidy(name: str) -> str:
    """One line of printable text, with single spaces."""
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    return spaced if spaced.isprintable() else "".join(filter(str.isprintable, spaced))


@lru_cache(maxsize=20_000)
def name_key(name: str) -> str:
    """What `Bio_01`, `bio1` and `BIO 1` have in common. `bio1_2` stays apart from `bio12`."""
    words = re.findall(r"\d+|[^\W\d_]+|@-?", tidy(name).casefold())
    return "".join(f".{word.lstrip('0')}" if word.isdigit() else word for word in words) or name


def binomial(name: str) -> str:
    """A scientific name without its author, or a named rank below species. Others stay whole."""
    rest = r"(subsp|ssp|var|f|forma)\.? \S|\(?([A-Z][^\W\d_]{2}|[A-Z]\.)"
    if found := re.match(rf"([A-Z][a-z]+ (?!spp?\b|cf\b|aff\b)[a-z-]{{3,}}) (?:{rest})", name):
        return found[1]
    return name


def matches(wanted: str, available: Iterable[str]) -> list[str]:
    """The name itself if it is there, otherwise its other spellings."""
    names = list(available)
    return [wanted] if wanted in names else [n for n in names if name_key(n) == name_key(wanted)]


def bind(wanted: Iterable[str], available: Iterable[str], noun: str, remedy: str) -> dict[str, str]:
    """Find each wanted name among the available ones, never by position."""
    names = list(available)
    found = {name: matches(name, names) for name in wanted}
    if missing := [name for name, candidates in found.items() if not candidates]:
        raise InputError(
            f"There is no {noun} named {listing(missing)}. There are {listing(names, 25)}. {remedy}"
        )
    bound: dict[str, str] = {}
    for name, candidates in found.items():
        if len(candidates) > 1:
            raise InputError(f"“{name}” could be {listing(candidates)}. Rename one of them.")
        if candidates[0] in bound.values():
            raise InputError(f"Two names refer to the {noun} “{candidates[0]}”. {remedy}")
        bound[name] = candidates[0]
    return bound
