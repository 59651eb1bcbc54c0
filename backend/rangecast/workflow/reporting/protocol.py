"""The ODMAP protocol of a run: what the run says, what its authors add, and what is still open."""

import csv
import io
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from rangecast.errors import InputError, listing
from rangecast.intake.export import as_text
from rangecast.intake.formats.delimited import read_text
from rangecast.intake.formats.table_files import read_table
from rangecast.intake.tables import Table
from rangecast.report.odmap import ELEMENTS, EXTENTS, FIXED, OBJECTIVES, QUESTIONS, Element
from rangecast.sdm.options import Settings, validated
from rangecast.spelling import name_key
from rangecast.workflow.reporting.phrasing import Sentences, joined

HEADINGS = ("section", "subsection", "element", "Value")
MOST_LETTERS = 5_000
_MOST_BYTES = 4 * 2**20
_EDGES = " (xmin, xmax, ymin, ymax)"
# Written without a mark, as ODMAP's form reads it: no formula can be made of these signs.
_EXTENT = re.compile(r"(-?[0-9]+(\.[0-9]+)?, ){3}-?[0-9]+(\.[0-9]+)?" + re.escape(_EDGES))
Answer = Annotated[str, StringConstraints(max_length=MOST_LETTERS, pattern=r"^[^\x00]*$")]


class Answers(Settings):
    """What only a person knows."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"answers": {"o_authorship_1": "Frogs of the east"}}]}
    )
    answers: dict[str, Answer] = Field(description="By the `id` of the element.")

    @field_validator("answers")
    @classmethod
    def _of_elements(cls, given: dict[str, str]) -> dict[str, str]:
        if unknown := [name for name in given if name not in ELEMENTS or name in FIXED]:
            raise ValueError(f"{listing(unknown)} is not the id of an element that takes an answer")
        given = {name: answer.strip() for name, answer in given.items()}
        for name in EXTENTS.intersection(given):
            edges = ", ".join(re.split(r"\s*,\s*", given[name].removesuffix(_EDGES))) + _EDGES
            if given[name] and not _EXTENT.fullmatch(edges):
                raise ValueError(
                    f"give the extent {name} as four numbers: west, east, south, north"
                )
            given[name] = given[name] and edges
        return given

    @property
    def given(self) -> dict[str, str]:
        return {name: answer for name, answer in self.answers.items() if answer}


class ProtocolEntry(BaseModel):
    id: str
    section: str
    subsection: str
    element: str
    label: str = Field(description="With the subsection, where the name alone is ambiguous.")
    obligatory: bool
    question: str | None = Field(
        description="Where a person knows best. The answer then replaces `from_run`; otherwise it "
        "is added to it."
    )
    takes_answer: bool
    from_run: str
    answer: str
    value: str


class Protocol(BaseModel):
    objective: str
    entries: list[ProtocolEntry] = Field(description="The elements that apply to that objective.")
    open: list[str] = Field(description="The ids of the obligatory ones that have no value.")

    @property
    def open_entries(self) -> list[ProtocolEntry]:
        return [one for one in self.entries if one.id in self.open]

    def as_csv(self) -> str:
        """In the layout that ODMAP's own form imports."""
        rows = [
            (one.section, one.subsection, ELEMENTS[one.id].name, _guarded(one.value))
            for one in self.entries
        ]
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows([HEADINGS, *rows])
        return text.getvalue()


def _guarded(value: str) -> str:
    return value if _EXTENT.fullmatch(value) else as_text(value)


def _label(one: Element) -> str:
    twins = sum(other.name == one.name for other in ELEMENTS.values())
    return f"{one.name} ({one.subsection.lower()})" if twins > 1 else one.name.strip()


def protocol_of(objective: str, said: Sentences, answers: Mapping[str, str]) -> Protocol:
    def entry(one: Element) -> ProtocolEntry:
        own, answer = said.get(one.id, ""), answers.get(one.id, "")
        return ProtocolEntry(
            id=one.id,
            section=one.section,
            subsection=one.subsection,
            element=one.name.strip(),
            label=_label(one),
            obligatory=not one.optional,
            question=QUESTIONS.get(one.id),
            takes_answer=one.id not in FIXED,
            from_run=own,
            answer=answer,
            value=(answer or own) if one.id in QUESTIONS else joined(own, answer),
        )

    entries = [entry(one) for one in ELEMENTS.values() if objective in one.objectives]
    still_open = [one.id for one in entries if one.obligatory and not one.value]
    return Protocol(objective=OBJECTIVES[objective], entries=entries, open=still_open)


def read_answers(path: Path, said: Sentences) -> tuple[Answers, list[str]]:
    """From JSON or from ODMAP's CSV, with notes on what was not taken."""
    remedy = "Give a filled-in odmap.csv, or JSON with an answer for each element's id (--answers)."
    if not path.is_file() or path.stat().st_size > _MOST_BYTES:
        raise InputError(f"“{path}” is no file of answers. {remedy}")
    text = read_text(path)
    try:
        is_json = text.lstrip().startswith("{")
        given, notes = (json.loads(text), []) if is_json else _of_table(read_table(path), said)
    except (ValueError, RecursionError) as error:
        raise InputError(f"“{path.name}” cannot be read: {error}. {remedy}") from None
    return validated(Answers, given if set(given) == {"answers"} else {"answers": given}), notes


def _of_table(table: Table, said: Sentences) -> tuple[dict[str, str], list[str]]:
    columns = {name_key(column): column for column in table.columns}
    if not set(keys := [name_key(heading) for heading in HEADINGS]) <= set(columns):
        raise ValueError(f"it lacks the columns {', '.join(HEADINGS)}")
    ids = {(one.section, one.subsection, one.name.strip()): one.id for one in ELEMENTS.values()}
    given, refused = {}, []
    for row in table.frame([columns[key] for key in keys]).itertuples(index=False):
        section, subsection, element, value = (str(cell).strip() for cell in row)
        if not (element or value):
            continue
        if (name := ids.get((section, subsection, element))) is None:
            raise ValueError(
                f"ODMAP has no element {listing([element])} in {listing([subsection])}"
            )
        value = value[1:] if as_text(value[1:]) == value else value
        own = said.get(name, "").strip()
        if name in QUESTIONS or not value:
            given[name] = "" if value == own else value
        elif value.startswith(own) and name not in FIXED:
            given[name] = value.removeprefix(own)
        elif value != own:
            refused.append(element)
    note = f"The run's own text stays for {listing(refused)}. You can only add to its end."
    return {n: answer for n, answer in given.items() if n not in FIXED}, [note] * bool(refused)
