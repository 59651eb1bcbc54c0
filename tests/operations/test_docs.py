"""The docs' commands run as they are written."""

import json
import re
from contextlib import suppress
from typing import Annotated

import pytest
import typer
from pydantic import TypeAdapter

from devtools import reference
from rangecast.cli.main import app
from rangecast.sdm.learners import LEARNERS
from rangecast.sdm.recipes import STEPS
from rangecast.sdm.scores.metrics import METRICS
from rangecast.workflow.results.outputs import OUTPUTS
from rangecast.workflow.spec import Spec
from tests.support.commands import token_of
from tests.support.pages import DOCS, blocks_of, run_program
from tests.support.rasters import read_raster


def test_the_reference_is_up_to_date():
    assert reference.PATH.read_text("utf-8") == reference.reference(), "Run `make docs`."


def test_the_guide_and_the_rest_examples_give_the_same_map(install):
    site = install().start()
    variables = site.environment() | {"URL": site.url, "TOKEN": token_of(site)}

    def run(page, language):
        return run_program(language, blocks_of(DOCS / page, language)[0], site.folder, variables)

    run("guide.md", "sh")
    maps = [read_raster(site.folder / name) for name in ("result/suitability.tif", "again.tif")]
    for language in ("sh", "python"):
        printed = run("api.md", language)
        assert 0 < json.loads(printed.splitlines()[-1])["predictions"][0] < 1
        maps.append(read_raster(site.folder / "suitability.tif"))
        (site.folder / "suitability.tif").unlink()
    assert len({values.tobytes() for values in maps}) == 1


def check_name(name):
    """Raises unless it is a command, a flag, a registry's entry, or a setting with its value."""
    commands = typer.main.get_command(app).commands
    learners = {one.model_fields["name"].default: one for one in LEARNERS}
    if name.startswith("rangecast "):
        assert name.split()[1] in commands
    elif name.startswith("--"):
        assert any(name.split()[0] in one.opts for one in commands["run"].params)
    elif name not in {
        *learners,
        *(one.model_fields["step"].default for one in STEPS),
        *METRICS,
        *OUTPUTS,
    }:
        path, _, value = name.partition(": ")
        first, *rest = path.split(".")
        part = learners.get(first, Spec)
        for step in rest if first in learners else [first, *rest]:
            field = part.model_fields[step]
            part = field.annotation
        with suppress(ValueError):
            value = json.loads(value)
        if value != "":
            TypeAdapter(Annotated[part, field]).validate_python(value)


def test_the_names_that_other_tools_are_translated_into_exist():
    rows = re.findall(r"^\|(.*)\|$", (DOCS / "coming-from.md").read_text("utf-8"), re.MULTILINE)
    ours = " ".join(cell for row in rows for cell in row.split("|")[1:])
    names = set(re.findall("`(.+?)`", ours)) - {"min_child_weight", "on_0_1000"}
    assert len(names) > 100
    for name in names:
        check_name(name)
    for wrong in ("rangecast fit", "--trees", "brt.mtry", "tuning.search: annealing", "step_zv"):
        with pytest.raises((AssertionError, KeyError, ValueError)):
            check_name(wrong)
