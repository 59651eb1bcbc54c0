"""Write docs/reference.md from the spec, the registries and the settings."""

import json
import re
from collections.abc import Iterable, Iterator
from inspect import getdoc
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from rangecast.intake.cleaning.settings import CHECKS
from rangecast.intake.services.catalogue import COLLECTIONS
from rangecast.sdm.learners import LEARNERS
from rangecast.sdm.learners.base import Learner
from rangecast.sdm.recipes import STEPS, Step
from rangecast.sdm.samples.virtual import Response
from rangecast.sdm.scores.metrics import METRICS
from rangecast.sdm.tuning.tunable import Among, Between
from rangecast.server.analyses.schemas import ProjectionRequest
from rangecast.server.settings import ServerSettings
from rangecast.workflow.analyses.settings import KINDS
from rangecast.workflow.layers.deriving import Derivation
from rangecast.workflow.layers.simulation import Simulation
from rangecast.workflow.preparing.areas import Area
from rangecast.workflow.results.outputs import OUTPUTS
from rangecast.workflow.spec import Spec

PATH = Path(__file__).parents[1] / "docs/reference.md"
_SAFETY = {True: "given", False: "withheld"}


def _table(header: str, rows: Iterable[Iterable[str]]) -> str:
    lines = [header.split(","), ["---"] * len(header.split(",")), *rows]
    return "\n".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines
    )


def _default(field: FieldInfo) -> str:
    unstated = field.default is None or field.default_factory or field.is_required()
    return "" if unstated else f"`{json.dumps(field.default, default=str)}`"


def _searchable(field: FieldInfo) -> Iterator[str]:
    for mark in field.metadata:
        if isinstance(mark, Between):
            yield f"From {mark.least:g} to {mark.most:g}, or a range."
        if isinstance(mark, Among):
            yield "One, or a list to search."
        if isinstance(mark, Between | Among) and mark.usual:
            yield f"Usual search: `{json.dumps(mark.usual)}`."


def _rows(model: type[BaseModel], *skipped: str) -> Iterator[list[str]]:
    schema = model.model_json_schema()["properties"]
    for name, field in model.model_fields.items():
        if name in skipped or (model is Spec and isinstance(field.default, BaseModel)):
            continue
        if isinstance(field.default, BaseModel):
            yield [f"`{name}`", "", f"{field.description} See [an area](#an-area)."]
            continue
        described = schema[name].get("anyOf", [schema[name]])[0]
        meaning = [field.description or f"{field.title or name.capitalize()}.", *_searchable(field)]
        if "minimum" in described and "maximum" in described:
            meaning.append(f"From {described['minimum']:,} to {described['maximum']:,}.")
        holders = described, described.get("additionalProperties", {}), described.get("items", {})
        options = [one for holder in holders for one in holder.get("x-options", [])]
        meaning += [f"<br>`{one['value']}`: {one['help']}" for one in options]
        yield [f"`{name}`", _default(field), " ".join(meaning)]


def _section(title: str, model: type[BaseModel], *skipped: str, more: str = "") -> str:
    rows = list(_rows(model, *skipped))
    parts = f"### {title}", getdoc(model), more, rows and _table("Field,Default,Meaning", rows)
    return "\n\n".join(str(part) for part in parts if part)


def _learner(kind: type[Learner]) -> str:
    def written(step: Step) -> str:
        own = step.model_dump(mode="json", exclude_defaults=True)
        return f"`{step.step}`" + "".join(f" ({key} {value})" for key, value in own.items())

    title = f"`{kind.model_fields['name'].default}`: {kind.model_config.get('title')}"
    recipe = f"Default recipe: {', '.join(map(written, kind.recipe))}."
    return _section(title, kind, "name", more=recipe)


def _step(kind: type[Step]) -> list[str]:
    settings = (
        f"{name}{f' ({default})' * bool(default)}: {meaning}"
        for name, default, meaning in _rows(kind, "step")
    )
    return [f"`{kind.model_fields['step'].default}`", kind.__doc__ or "", "<br>".join(settings)]


def reference() -> str:
    sections = {
        n: type(f.default) for n, f in Spec.model_fields.items() if isinstance(f.default, BaseModel)
    }
    named = {re.sub(r"\d+(?=\.tif)", "N", name): one for name, one in OUTPUTS.items()}
    files = [
        [f"`{name}`", re.sub(r"class \d+", "class N", one.description), _SAFETY[one.safe]]
        for name, one in named.items()
    ]
    collections = [
        [
            f"`{one.id}`",
            f"{one.label}. {one.help}",
            ", ".join(one.resolutions),
            "<br>".join(
                ", ".join(part) for part in (one.models, one.pathways, one.periods) if part
            ),
            one.licence,
        ]
        for one in COLLECTIONS.values()
    ]
    variables = [
        [f"`RANGECAST_{name.upper()}`", _default(field).replace('"', ""), field.description or ""]
        for name, field in ServerSettings.model_fields.items()
    ]
    parts = [
        "# Reference\n\n`make docs` writes this page from the code.",
        "## The spec\n\nA JSON document in which every field is optional. It is the file for "
        "`rangecast run --spec`, the `spec` of a REST request, and what the app's form edits. A "
        "result's `spec.json` has every choice filled in, and gives the same map again.",
        _table("Field,Default,Meaning", _rows(Spec)),
        *(_section(f"`{name}`", model) for name, model in sections.items()),
        "### An area",
        _table("Field,Default,Meaning", _rows(Area)),
        "## Learners\n\nThe spec's `learner`, and each of an ensemble's `members`, is a name such "
        'as `"maxent"`, or settings such as `{"name": "maxent", "multiplier": [0.5, 4]}`. A range, '
        "written `[low, high]`, is searched as [`tuning`](#tuning) says. If a search is asked for "
        "and there is no range, the settings left at their defaults get their usual search.",
        *map(_learner, LEARNERS),
        "## Recipe steps\n\nThe spec's `recipe` lists steps in order, each a name or settings such "
        'as `{"step": "drop_correlated", "threshold": 0.7}`. It replaces a learner\'s default '
        "recipe. In the automatic model it comes before each member's own steps.",
        _table("Step,What it does,Settings (default)", map(_step, STEPS)),
        "## Analyses of a finished run\n\nEach is a command, and a `kind` in the body of "
        "`POST /runs/{run_id}/analyses`. The command for a projection is `rangecast project`.",
        *(_section(f"`{name}`", model, "kind") for name, model in KINDS.items()),
        _section("`projection`", ProjectionRequest, "kind"),
        "## Cleaning checks",
        _table(
            "Check,Flags,Default",
            [[f"`{n}`", f"{c.label.capitalize()}. {c.help}", c.default] for n, c in CHECKS.items()],
        ),
        "## Deriving a layer\n\nThe flags of `rangecast derive`, and the body of `derived-layers`.",
        _table("Field,Default,Meaning", _rows(Derivation)),
        "## Simulating a species\n\nThe flags of `rangecast simulate`, and the REST body.",
        _table("Field,Default,Meaning", _rows(Simulation)),
        "Each of the responses has:",
        _table("Field,Default,Meaning", _rows(Response)),
        "## Scores",
        _table("Name,Score,Meaning", [[f"`{n}`", m.label, m.help] for n, m in METRICS.items()]),
        "## Published layers",
        _table("Collection,Content,Resolutions,Futures,Licence", collections),
        "## A result's files",
        _table("File,Content,To a sensitive project's viewers", files),
        "`rangecast run` also writes [`report.html` and `odmap.csv`](reports.md), a "
        "[QGIS style](exports.md) for each map and, with `--zones`, [`zones.csv`](zones.md). A "
        "server makes these on request. A new run in the same folder removes the earlier one's "
        "analyses, but keeps `survey_sites` and those in folders that you named, marked "
        "`outdated`.",
        "## Settings\n\n`fetch` reads those of the data folder and the services; the rest are the "
        "server's.",
        _table("Variable,Default,Meaning", variables),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PATH.write_text(reference(), "utf-8")
