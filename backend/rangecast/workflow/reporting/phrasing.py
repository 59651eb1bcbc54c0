"""Small pieces of prose."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

# What the run can say, by ODMAP's id of the element. Empty where it does not know.
Sentences: TypeAlias = dict[str, str]


def joined(*sentences: object) -> str:
    """Those that are not empty, false or None."""
    return " ".join(str(one) for one in sentences if one)


def series(items: Iterable[str]) -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def in_sentence(label: str) -> str:
    """A label in lower case, unless it starts with a name or an acronym."""
    named = label[:2].isupper() or label.startswith(("Maxent", "Bayes", "Light", "Box", "Boyce"))
    return label if named else label[:1].lower() + label[1:]


def without_flags(message: str) -> str:
    return re.sub(r" \(--[^)]*\)", "", message)


def setting(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple | list):
        return " ".join(map(setting, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
