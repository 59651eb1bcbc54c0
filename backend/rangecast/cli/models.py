"""Choosing a model by flags, and looking inside a finished one."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from rangecast.cli.display import show_table
from rangecast.cli.fitness import review_lines, verdict_lines
from rangecast.cli.options import given
from rangecast.errors import InputError

if TYPE_CHECKING:
    from rangecast.workflow.spec import Spec


def model_changes(
    base: "Spec",
    preset: str | None,
    learners: list[str] | None,
    assignments: list[str],
    formula: str | None,
    blend: str | None,
) -> dict[str, Any]:
    """Flags win, so a model that they name replaces the spec's."""
    settings = dict(map(_assignment, assignments)) | given(formula=formula)
    learners = learners or (["glm"] if formula and not base.learner else None)
    if preset and learners and [preset] != learners and preset != "custom":
        raise InputError("Give either --preset or --learner.")
    changes: dict[str, Any] = {"ensemble": given(method=blend)}
    if learners or preset not in (None, base.preset):
        several = learners if learners and len(learners) > 1 else []
        changes = {
            "preset": preset or "custom",
            "learner": {"name": learners[0]} if learners and not several else None,
            "ensemble": {"members": several, "method": blend or "mean"},
        }
        changes |= _without_implied_recipe(base)
    if "name" in settings:
        raise InputError("The learner is chosen by --learner, not by --set name.")
    if settings:
        if len(chosen := base.changed(changes).learners) != 1:
            raise InputError(
                "--set and --formula are for a single learner (--learner). Give an ensemble's "
                "settings in a spec (--spec)."
            )
        changes["learner"] = chosen[0].model_dump(exclude_defaults=True) | settings
        changes["learner"]["name"] = chosen[0].name
    return changes


def _without_implied_recipe(base: "Spec") -> dict[str, Any]:
    """A run's spec spells out its learner's own recipe, which must not outlive that learner."""
    implied = base.learner and base.recipe == list(base.learner.recipe)
    return {"recipe": None} if implied else {}


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, written = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"“{text}” sets nothing. Write NAME=VALUE, such as depth=3..8.")
    values = [written] if name == "formula" else re.split(r",|\.\.", written)
    for index, value in enumerate(values):
        with suppress(ValueError):
            values[index] = json.loads(re.sub(r"^\.(?=\d)", "0.", value.strip()))
    return name, values if len(values) > 1 else values[0]


def learners() -> None:
    """List the learners, with their settings' defaults."""
    from rangecast.sdm.learners import LEARNERS

    for kind in LEARNERS:
        fields = dict(kind.model_fields)
        print(f"{fields.pop('name').default}: {kind.model_config.get('title')}. {kind.__doc__}")
        for name, field in fields.items():
            print(f"    {name}={json.dumps(field.default)}  {field.description or field.title}")


def show(result: Annotated[Path, Argument(help="A result folder.")]) -> None:
    """Print what a run is fit for, and its scores, tuning, coefficients and selection path."""
    from rangecast.workflow.charts.model_tables import beside_chance, model_tables
    from rangecast.workflow.results.documents import read_assessment, read_details, read_summary

    summary, details = read_summary(result), read_details(result)
    scores = beside_chance(read_assessment(result).scores)
    print(*verdict_lines(summary), *review_lines(result), *summary.model.reasons, sep="\n")
    for table in (scores, *model_tables(summary), *details.tables):
        show_table(table.title, table.caption, table.rows)
