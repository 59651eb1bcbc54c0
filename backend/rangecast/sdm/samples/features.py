"""The columns that a learner sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# No predictor's name holds a line break, so names made with one cannot collide with any.
EAST, NORTH = "\neast", "\nnorth"
_CLASS = "\n="


def indicator_name(predictor: str, code: float) -> str:
    return f"{predictor}{_CLASS}{code!r}"


@dataclass(frozen=True)
class Feature:
    name: str
    label: str
    factor: str | None = None
    """The categorical predictor, for a 0/1 column that marks one of its classes."""

    @classmethod
    def of(cls, name: str, words: Mapping[str, Sequence[str]]) -> "Feature":
        """`words` names the classes of those predictors whose classes were written as words."""
        factor, marked, code = name.partition(_CLASS)
        if not marked:
            return cls(name, name.replace("\n", " ").strip())
        known = dict(enumerate(words.get(factor, ())))
        level = known.get(int(float(code)), f"{float(code):g}")
        return cls(name, f"{factor} = {level}", factor)
