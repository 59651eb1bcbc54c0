"""Why a place is suitable, in a sentence."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rangecast.spelling import name_key

_LOW, _HIGH = 0.3, 0.7
# A second reason is given if it weighs at least this much of the first.
_WORTH_SAYING = 0.4
_WARMTH, _WINTER = ("cool", "temperate", "hot"), ("cold", "cool", "mild")
_RAIN, _AMOUNT = ("dry", "fairly wet", "very wet"), ("little", "moderately", "widely")
_LEVELS = ("low", "middling", "high")
# The bioclimatic variables, by number.
_CLIMATE = {
    1: ("the climate is {}", ("cold", "temperate", "warm")),
    2: ("day and night differ {}", _AMOUNT),
    4: ("the seasons' temperatures differ {}", _AMOUNT),
    5: ("summers are {}", _WARMTH),
    6: ("winters are {}", _WINTER),
    7: ("summer and winter differ {}", _AMOUNT),
    8: ("the wet season is {}", _WARMTH),
    9: ("the dry season is {}", _WARMTH),
    10: ("summers are {}", _WARMTH),
    11: ("winters are {}", _WINTER),
    12: ("the year is {}", _RAIN),
    13: ("the wettest month is {}", _RAIN),
    14: ("the driest month is {}", _RAIN),
    15: ("the seasons' rainfall differs {}", _AMOUNT),
    16: ("the wettest quarter is {}", _RAIN),
    17: ("the driest quarter is {}", _RAIN),
    18: ("summers are {}", _RAIN),
    19: ("winters are {}", _RAIN),
}


class Reason(NamedTuple):
    clause: str
    effect: float


def about_number(name: str, written: str, rank: float) -> str:
    """`rank` is the share of the training area or its sites with a lower value."""
    level = (rank > _LOW) + (rank > _HIGH)
    found = re.search(r"bio(?:clim)?\.(\d+)$", name_key(name))
    if found and (known := _CLIMATE.get(int(found[1]))):
        return f"{known[0].format(known[1][level])} for the area ({name} is {written})"
    return f"{name} is {_LEVELS[level]} ({written})"


def about_place(effect: float) -> str:
    return "the species was recorded nearby" if effect > 0 else "few records lie nearby"


def sentence(reasons: Sequence[Reason], *, suitable: bool, event: str = "presence") -> str:
    verdict, sign = ("Suitable", 1) if suitable else ("Not suitable", -1)
    if event != "presence":
        verdict = f"{'Favourable' if suitable else 'Unfavourable'} for {event}"
    order = sorted(reasons, key=lambda reason: -sign * reason.effect)
    if not order or sign * order[0].effect <= 0:
        return f"{verdict}, though no predictor speaks for that more than at a usual place."
    weighty = [one for one in order if abs(one.effect) >= _WORTH_SAYING * abs(order[0].effect)]
    because = " and ".join([one.clause for one in weighty if sign * one.effect > 0][:2])
    against = f", although {weighty[-1].clause}" * (sign * weighty[-1].effect < 0)
    return f"{verdict} mainly because {because}{against}."
