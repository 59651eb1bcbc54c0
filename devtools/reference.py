"""Write docs/reference.md from the spec, the registries and the settings."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from rangecast.intake.cleaning.settings import CHECKS
from rangecast.intake.services.catalogue import COLLECTIONS
from rangecast.sdm.learners import LEARNERS
from rangecast.sdm.metrics import METRICS
from rangecast.sdm.recipes import STEPS
from rangecast.sdm.virtual import Response
from rangecast.server.settings import ServerSettings
from rangecast.workflow.areas import Area
from rangecast.workflow.deriving import Derivation
from rangecast.workflow.outputs import OUTPUTS
from rangecast.workflow.simulation import Simulation
from rangecast.workflow.spec import Spec

PATH = Path(__file__).parents[1] / "docs/reference.md"


def _table(header: str, rows: Iterable[Iterable[str]]) -> str:
    lines = [header.split(","), ["---"] * len(header.split(",")), *rows]
    return "\n".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines
    )


def _default(field: FieldInfo) -> str:
    unstated = field.default is None or field.default_factory or field.is_required()
    return "" if unstated else f"`{json.dumps(field.default, default=str)}`"


def _rows(model: type[BaseModel]) -> Iterator[list[str]]:
    schema = model.model_json_schema()["properties"]
    for name, field in model.model_fields.items():
        if model is Spec and isinstance(field.default, BaseModel | list):
            continue
        if isinstance(field.default, BaseModel):
            yield [f"`{name}`", "", f"{field.description} See [an area](#an-area)."]
            continue
        described = schema[name].get("anyOf", [schema[name]])[0]
        meaning = [field.description or f"{field.title or name.capitalize()}."]
        if "minimum" in described and "maximum" in described:
            meaning.append(f"From {described['minimum']:,} to {described['maximum']:,}.")
        entries = described.get("additionalProperties", {})
        options = described.get("x-options", []) + entries.get("x-options", [])
        meaning += [f"<br>`{one['value']}`: {one['help']}" for one in options]
        yield [f"`{name}`", _default(field), " ".join(meaning)]


def _section(title: str, model: type[BaseModel]) -> str:
    return f"### {title}\n\n{model.__doc__}\n\n{_table('Field,Default,Meaning', _rows(model))}"


def reference() -> str:
    sections = {
        n: type(f.default) for n, f in Spec.model_fields.items() if isinstance(f.default, BaseModel)
    }
    steps = [
        [
            f"`{step.model_fields['step'].default}`",
            " ".join(
                [step.__doc__ or "", *(f"{n} ({d}): {m}" for n, d, m in list(_rows(step))[1:])]
            ),
        ]
        for step in STEPS
    ]
    files = [
        [f"`{f.name}`", f.description, "given" if f.safe else "withheld"] for f in OUTPUTS.values()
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
        *(_section(f"`{name}`", model) for name, model in sections.items() if name != "learner"),
        *(_section(f"`learner`: {one.model_config.get('title')}", one) for one in LEARNERS),
        '### `recipe`\n\nA list of steps such as `{"step": "drop_correlated", "threshold": 0.7}`, '
        "beginning with `impute_median`. The default is all of these, in this order.",
        _table("Step,What it does", steps),
        "### An area",
        _table("Field,Default,Meaning", _rows(Area)),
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
        "## Settings\n\n`fetch` reads those of the data folder and the services; the rest are the "
        "server's.",
        _table("Variable,Default,Meaning", variables),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PATH.write_text(reference(), "utf-8")
