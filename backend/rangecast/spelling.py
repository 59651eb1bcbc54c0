"""What different spellings of one name have in common."""

import re
import unicodedata
from functools import lru_cache


def tidy(name: str) -> str:
    """One line of printable text, with single spaces."""
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    return spaced if spaced.isprintable() else "".join(filter(str.isprintable, spaced))


@lru_cache(maxsize=20_000)
def name_key(name: str) -> str:
    """What `Bio_01`, `bio1` and `BIO 1` have in common. `bio1_2` stays apart from `bio12`."""
    words = re.findall(r"\d+|[^\W\d_]+|@-?", tidy(name).casefold())
    return "".join(f".{word.lstrip('0')}" if word.isdigit() else word for word in words) or name
