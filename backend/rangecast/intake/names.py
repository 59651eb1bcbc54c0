"""Matching names as people spell them."""

import re
from collections.abc import Iterable, Sequence

from rangecast.errors import InputError, listing
from rangecast.spelling import name_key

_RANK = "(?:subsp|ssp|var|f|forma)"
_HYBRID = re.compile(r"×| [xX] ")
# Endings that Latin lacks, and the words of common names and of yes/no columns that have none.
_ENGLISH = re.compile(
    r".*(ed|ing|ern|ian|ican|tion|ness|less|[bdfghkpqvw]|[^u]t|[^aeiou]y|[aeo]y|ll|ss)"
    r"|has|is|was|in|on|near|under|inside|outside|no|non|not|use|area|status|photos?|media|camera"
    r"|images?|video|audio|data|zone|site|reserve|water|river|fire|cover|sample|specimen|voucher"
    r"|presence|native|alive|male|female|juvenile|urban|rural|public|private|open|greater|lesser"
    r"|little|large|common|european|alpine|arctic|mountain|sea|tree|house|white|blue|green|brown"
    r"|golden|purple|orange|silver"
)


def looks_latin(name: str) -> bool:
    """Whether two words could be a genus and its epithet, and are not plainly English."""
    found = re.fullmatch(r"([A-Z][a-z]+)[_. ]([a-z-]{3,})", name)
    return bool(found and not any(_ENGLISH.fullmatch(word.lower()) for word in found.groups()))


def binomial(name: str) -> str:
    """A scientific name without its author, or a named rank below species. Others stay whole."""
    found = re.match(
        rf"([A-Z][a-z]+ (?!spp?\b|cf\b|aff\b)[a-z-]{{3,}}) "
        rf"(?:{_RANK}\.? \S|\(|[A-Z]\.|((?:(?:de|du|van|von|der) |d')*[A-Z][^\W\d_]{{2}}))",
        name,
    )
    if not found or _HYBRID.search(name):
        return name
    # A bare capitalised word may as well end a common name: Great spotted Cuckoo.
    sure = not found[2] or re.search(r"\d{4}|[.&]", name)
    return found[1] if sure or looks_latin(found[1]) else name


def species_keys(names: Sequence[str]) -> list[str]:
    """What the names of one species share. A name with an author shows its binomial, which then
    claims the spellings that differ only in case, or that repeat the epithet."""
    names = [name.replace("_", " ") for name in names]
    short = {name: one.casefold() for name in names if (one := binomial(name)) != name}
    known = {tuple(name.casefold().split()[:3]) for name in short}
    proven = set(short.values())

    def key(name: str) -> str:
        words = name.casefold().split()
        start = " ".join(words[:2])
        if start not in proven or len(words) < 3 or _HYBRID.search(name):
            return name.casefold()
        same = tuple(words[:3]) in known or re.fullmatch(rf"{_RANK}\.?", words[2])
        return start if same or words[2] == words[1] else name.casefold()

    return list(map(key, names))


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
