"""Matching names as people spell them."""

import re
import unicodedata
from collections.abc import Iterable

from rangecast.errors import InputError, listing


def tidy(name: str) -> str:
    """One line of printable text, with single spaces."""
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    return "".join(character for character in spaced if character.isprintable())


def name_key(name: str) -> str:
    """What `Bio_01`, `bio1` and `BIO 1` have in common. `bio1_2` stays apart from `bio12`."""
    words = re.findall(r"\d+|[^\W\d_]+", tidy(name).casefold())
    return "".join(f".{word.lstrip('0')}" if word.isdigit() else word for word in words) or name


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
