"""Formulas expand as in R, and anything else is refused with a reason."""

import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rangecast.errors import InputError
from rangecast.sdm.learners.glm import Glm
from rangecast.sdm.linear.formulas import Variable, label, parse, predictors_of, written
from rangecast.sdm.options import validated


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ a + I(a^2) + a", "a; I(a^2)"),
        ("~ a*b*c", "a; b; c; a:b; a:c; b:c; a:b:c"),
        ("(a + b + c)^2 - c:a", "a; b; c; a:b; b:c"),
        ("b:a + a", "a; b:a"),
        ("(a + b):c", "a:c; b:c"),
        (". - b + I(c**3)", "a; c; I(c^3)"),
        (".^2", "a; b; c; a:b; a:c; b:c"),
        ("poly(a, degree = 3) + poly(b, 2, raw = T)", "poly(a, 3); poly(b, 2, raw = TRUE)"),
        ("log(a + 1) + sqrt(b):log(c)", "log1p(a); sqrt(b):log(c)"),
        ("`the species` ~ 'sea ice' * höhe", "`sea ice`; höhe; `sea ice`:höhe"),
        ("y ~ 1", ""),
    ],
)
def test_terms_come_in_the_order_of_r(formula, terms):
    assert "; ".join(map(label, parse(formula, ["a", "b", "c"]))) == terms


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("a +", "name at the end"),
        ("sea ice", "character 5 .* `backticks`"),
        ("(a + b", "expected “\\)”"),
        ("a + b^2", r"write I\(b\^2\)"),
        ("a - 1", "always has an intercept"),
        ("s(a)", "use the GAM"),
        ("I(a * b)", "as a:b"),
        ("poly(a, 99)", "from 1 to 6"),
        ("print('a')", "one of the functions"),
        ("(" * 11 + "a" + ")" * 11, "nests"),
        ("a + " * 1000 + "a", "longer than"),
        ("(a+b+c+d+e+f+g+h+i+j+k+l)^6", "more than 300 terms"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_explained_when_the_spec_is_read(formula, reason):
    with pytest.raises(InputError, match=reason):
        validated(Glm, {"formula": formula})


def test_names_are_found_despite_case_and_punctuation():
    known = ["bio_01", "bio_10", "Sea ice", "depth"]
    assert predictors_of("y ~ BIO1 * sea.ice + I(bio1^2)", known) == ["bio_01", "Sea ice"]
    assert predictors_of(". - depth", known) is None
    with pytest.raises(InputError, match=r"Did you mean “depth”\? .*“bio_01”, “bio_10”"):
        predictors_of("dept", known)


PIECES = [*"ab.+-*:^(),~`'=012 ", "I(", "poly(", "log(", "raw", "TRUE"]


@given(st.text(string.printable + "“”é²") | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_terms_or_a_value_error(text):
    try:
        effects = parse(text, ["a", "b"])
    except ValueError:
        return
    assert len(set(map(frozenset, effects))) == len(effects)


names = st.text("ab1. é-", min_size=1).filter(lambda name: name == name.strip())
variables = st.builds(
    Variable, names, st.sampled_from(["", "log", "sqrt"]), st.just(1)
) | st.builds(Variable, names, st.sampled_from(["I", "poly", "raw"]), st.integers(1, 6))


@given(st.lists(st.frozensets(variables, min_size=1, max_size=3), unique=True, max_size=6))
def test_written_terms_read_back_the_same(effects):
    again = parse(written(tuple(sorted(effect)) for effect in effects))
    assert list(map(frozenset, again)) == sorted(effects, key=len)
