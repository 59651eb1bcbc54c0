"""Model formulas in R's notation, read as data: nothing in one is ever evaluated."""

import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from itertools import product
from typing import NamedTuple, NoReturn, TypeAlias

from rangecast.errors import InputError, listing
from rangecast.spelling import name_key

MOST_CHARACTERS = 4000
MOST_TERMS = 300
MOST_DEGREE = 6
_MOST_NESTING = 10
_FUNCTIONS = ("I", "poly", "log", "log10", "log1p", "sqrt")
_TOKEN = re.compile(
    r"""\s*(?:(?P<quoted>`[^`]+`|"[^"]+"|'[^']+'|“[^”]+”)|(?P<word>[\w.]+)|(?P<mark>\*\*|\S))"""
)


class Variable(NamedTuple):
    """A predictor, or a function of one. `raw` is `poly` with `raw = TRUE`."""

    name: str
    function: str = ""
    degree: int = 1

    def __str__(self) -> str:
        plain = re.fullmatch(r"(?![\d.]+\Z)[\w.]+", self.name)
        name = self.name if plain else f"`{self.name.strip()}`"
        return {
            "": name,
            "I": f"I({name}^{self.degree})",
            "poly": f"poly({name}, {self.degree})",
            "raw": f"poly({name}, {self.degree}, raw = TRUE)",
        }.get(self.function, f"{self.function}({name})")


Effect: TypeAlias = tuple[Variable, ...]
"""A term of a formula: one variable, or the interaction of several."""
_Effects: TypeAlias = list[frozenset[Variable]]


def label(effect: Effect) -> str:
    return ":".join(map(str, effect))


def written(effects: Iterable[Effect]) -> str:
    return "~ " + (" + ".join(map(label, effects)) or "1")


def parse(
    formula: str, everything: Sequence[str] = (), resolve: Callable[[str], str] = str
) -> list[Effect]:
    """Its terms in R's order, with `everything` for the dot. Raises ValueError with the remedy."""
    return _Parser(formula, everything, resolve).formula()


def predictors_of(formula: str, known: Sequence[str] | None = None) -> list[str] | None:
    """The predictors that it names, even to subtract them; None if it has a dot.

    Given the `known` names, they come spelt as those are, and an unknown one is an InputError.
    """
    parser = _Parser(formula, (), str if known is None else lambda name: matched(name, known))
    parser.formula()
    return None if parser.dotted else list(dict.fromkeys(v.name for v in parser.order))


def matched(name: str, known: Sequence[str]) -> str:
    """The known name that differs at most in case, punctuation and zeros before a number."""
    for form in (str, str.casefold, name_key):
        alike = [other for other in known if form(other) == form(name)]
        if len(alike) == 1:
            return alike[0]
    near = alike or get_close_matches(name, known, 1)
    raise InputError(
        f"The formula names {listing([name])}, which is not a predictor. "
        + (f"Did you mean {listing(near)}? " if near else "")
        + f"The predictors are {listing((other.strip() for other in known), 40)}."
    )


class _Parser:
    """Recursive descent. From the loosest binding: + and -, *, :, ^."""

    def __init__(self, text: str, everything: Sequence[str], resolve: Callable[[str], str]) -> None:
        if len(text) > MOST_CHARACTERS:
            raise ValueError(f"the formula is longer than {MOST_CHARACTERS:,} characters")
        self._tokens = list(_TOKEN.finditer(text.rstrip()))
        self._everything, self._resolve = everything, resolve
        self._at = self._depth = 0
        self.order: dict[Variable, int] = {}
        self.dotted = False

    def formula(self) -> list[Effect]:
        if self._peek(1) == "~" and self._tokens[0].lastgroup != "mark":
            self._at += 1
        self._take("~")
        effects = self._sum()
        if self._peek():
            self._fail("+, -, * or :", " Put a name with spaces or signs in `backticks`.")
        ordered = sorted(filter(None, effects), key=len)
        return [tuple(sorted(effect, key=self.order.__getitem__)) for effect in ordered]

    def _peek(self, ahead: int = 0) -> str:
        at = self._at + ahead
        return self._tokens[at].group().strip() if at < len(self._tokens) else ""

    def _take(self, *wanted: str) -> str:
        found = self._peek() if self._peek() in wanted else ""
        self._at += bool(found)
        return found

    def _need(self, wanted: str, hint: str = "") -> None:
        if not self._take(wanted):
            self._fail(f"“{wanted}”", hint)

    def _fail(self, wanted: str, hint: str = "") -> NoReturn:
        where = "at the end of the formula"
        if found := self._peek():
            place = self._tokens[self._at].end() - len(found) + 1
            where = f"at character {place} of the formula, but found {listing([found])}"
        raise ValueError(f"expected {wanted} {where}.{hint}".removesuffix("."))

    def _sum(self) -> _Effects:
        effects: _Effects = []
        sign = self._take("+", "-") or "+"
        while sign:
            more = self._crossing()
            if sign == "-" and frozenset() in more:
                raise ValueError("the model always has an intercept: remove “- 1”")
            effects = (
                _joined(effects, more) if sign == "+" else [e for e in effects if e not in more]
            )
            sign = self._take("+", "-")
        return effects

    def _crossing(self) -> _Effects:
        effects = self._interaction()
        while self._take("*"):
            more = self._interaction()
            effects = _joined(effects, more, _paired(effects, more))
        return effects

    def _interaction(self) -> _Effects:
        effects = self._power()
        while self._take(":"):
            effects = _paired(effects, self._power())
        return effects

    def _power(self) -> _Effects:
        dotted = any(self._peek(ahead) == "." for ahead in (0, 1))
        effects = base = self._atom()
        if self._take("^", "**"):
            degree = self._degree()
            if len(base) == 1 and len(base[0]) == 1 and not dotted:
                # R would drop the power without a word.
                name = Variable(next(iter(base[0])).name, "I", degree)
                raise ValueError(f"^ crosses terms; for a power, write {name}")
            for _ in range(degree - 1):
                effects = _paired(base, effects)
        return effects

    def _atom(self) -> _Effects:
        if self._take("("):
            self._depth += 1
            if self._depth > _MOST_NESTING:
                raise ValueError(f"the formula nests brackets more than {_MOST_NESTING} deep")
            effects = self._sum()
            self._need(")")
            self._depth -= 1
            return effects
        if self._take("1"):
            return [frozenset()]
        if self._take("0"):
            raise ValueError("the model always has an intercept: remove “0”")
        if self._take("."):
            self.dotted = True
            variables = list(map(Variable, self._everything))
        else:
            variables = [self._call() if self._peek(1) == "(" else Variable(self._name())]
        for variable in variables:
            self.order.setdefault(variable, len(self.order))
        return [frozenset([variable]) for variable in variables]

    def _name(self) -> str:
        text = self._peek()
        kind = self._tokens[self._at].lastgroup if text else "mark"
        if kind == "mark" or re.fullmatch(r"[\d.]+", text):
            self._fail("a predictor's name")
        self._at += 1
        return self._resolve(text[1:-1] if kind == "quoted" else text)

    def _degree(self) -> int:
        degree = self._take(*map(str, range(1, MOST_DEGREE + 1)))
        return int(degree) if degree else self._fail(f"a whole number from 1 to {MOST_DEGREE}")

    def _call(self) -> Variable:
        if not (function := self._take(*_FUNCTIONS)):
            hints = {
                "s": " For smooth terms, use the GAM.",
                "factor": " Mark the predictor as categorical instead.",
            }
            self._fail(f"one of the functions {', '.join(_FUNCTIONS)}", hints.get(self._peek(), ""))
        self._need("(")
        name, degree = self._name(), 1
        if function == "I":
            if not self._take("^", "**"):
                self._fail("“^”", " I() takes a power, as in I(x^2); write a product as a:b.")
            degree = self._degree()
        elif function == "poly":
            self._need(",", " Give the degree, as in poly(x, 2).")
            if self._take("degree"):
                self._need("=")
            degree = self._degree()
            if self._take(","):
                self._need("raw")
                self._need("=")
                if self._take("TRUE", "True", "true", "T"):
                    function = "raw"
                elif not self._take("FALSE", "False", "false", "F"):
                    self._fail("TRUE or FALSE")
        elif function == "log" and self._take("+"):
            self._need("1")
            function = "log1p"
        self._need(")")
        return Variable(name, function, degree)


def _joined(*lists: Iterable[frozenset[Variable]]) -> _Effects:
    distinct: dict[frozenset[Variable], None] = {}
    for effect in (effect for effects in lists for effect in effects):
        distinct[effect] = None
        if len(distinct) > MOST_TERMS:
            raise ValueError(f"the formula expands to more than {MOST_TERMS} terms")
        if len(effect) > MOST_DEGREE:
            raise ValueError(f"an interaction joins more than {MOST_DEGREE} variables")
    return list(distinct)


def _paired(left: _Effects, right: _Effects) -> _Effects:
    return _joined(a | b for a, b in product(left, right))
