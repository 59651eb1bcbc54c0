import pytest

from rangecast.workflow.settings.differences import spec_differences
from rangecast.workflow.spec import Spec, in_brief

MAXENT = {"learner": "maxent"}


def resolved(document):
    return Spec(**document).spelt_out()


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (MAXENT, {"learner": {"name": "maxent", "multiplier": 1}, "seed": 1}, []),
        (MAXENT, {"preset": "brt"}, [("Model", "Maxent", "Boosted trees")]),
        (
            {"validation": {"block_km": 80, "assignment": "even"}},
            {"validation": {"scheme": "knndm"}},
            [("Validation → Fold scheme", "Spatial blocks", "kNNDM")],
        ),
        (MAXENT, MAXENT | {"seed": 2024}, [("Seed", "1", "2024")]),
        (
            MAXENT,
            {"learner": {"name": "maxent", "multiplier": [0.5, 4]}},
            [("Settings of Maxent → Regularisation multiplier", "1", "0.5 to 4")],
        ),
        (
            {"validation": {"balance": True}},
            {},
            [("Validation → Balance", "On", "Off")],
        ),
        (
            {"predictors": {"use": list("abcde"), "categorical": ["e"]}},
            {"predictors": {"use": list("abcd"), "categorical": []}},
            [("Predictors", "5, with e", "4, without e")],
        ),
    ],
)
def test_one_change_is_one_difference(first, second, expected):
    found = spec_differences(resolved(first), resolved(second))
    assert [(one.setting, one.baseline, one.value) for one in found] == expected


def test_areas_that_read_alike_still_differ_and_show_no_coordinates():
    def within(east):
        ring = [[0, 0], [east, 0], [0, 1], [0, 0]]
        return Spec(cleaning={"inside": {"type": "Polygon", "coordinates": [ring]}})

    [found] = spec_differences(within(1), within(2))
    assert (found.baseline, found.value) == ("A polygon", "A polygon (not the same)")


@pytest.mark.parametrize(
    "document",
    [
        {},
        {"preset": "brt", "area": {"map": {"kind": "box", "box": [0, 0, 1, 1]}}},
        {"learner": {"name": "brt", "tree.complexity": 5}},
        {"learner": "glm", "recipe": []},
        {"ensemble": {"members": ["gam", "maxent"]}, "tuning": {"search": "grid"}},
        {"integration": {"integrate": False}, "predictors": {"categorical": []}},
    ],
)
def test_a_spec_in_brief_is_the_same_spec(document):
    for spec in (Spec(**document), resolved(document)):
        assert Spec(**in_brief(spec)) == spec
