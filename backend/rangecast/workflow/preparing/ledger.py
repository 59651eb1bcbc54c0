"""What became of each row: the funnel, and the rows that were left out or flagged."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from pydantic import BaseModel, Field

from rangecast.intake.cleaning.settings import CHECKS, Action
from rangecast.intake.export import write_table
from rangecast.intake.records import OTHER_SPECIES, Records
from rangecast.workflow.preparing.screening import action_of
from rangecast.workflow.preparing.study import Study
from rangecast.workflow.results import outputs

# Beyond this, only the columns that have a role are written; `row` finds the rest.
_MOST_CELLS = 3_000_000


class CheckResult(BaseModel):
    check: str
    label: str
    help: str
    action: Action
    flagged: int = Field(description="Rows, whatever became of them.")
    kept: int = Field(description="Those of them that are used.")


def check_results(study: Study) -> list[CheckResult]:
    return [
        CheckResult(
            check=name,
            label=check.label,
            help=check.help,
            action=action_of(study, name),
            flagged=len(study.flagged[name]),
            kept=int(np.isin(study.flagged[name], study.records.rows).sum()),
        )
        for name, check in CHECKS.items()
        if name in study.flagged
    ]


@dataclass(frozen=True)
class Entry:
    reason: str
    records: Records


def left_out(study: Study) -> list[Entry]:
    """Other species' rows are only counted: they are no fault, and may be millions."""
    return [Entry(*one) for one in study.records.dropped if one[0] != OTHER_SPECIES]


def doubtful(study: Study) -> list[Entry]:
    records = study.records
    found = [(name, np.isin(records.rows, rows)) for name, rows in study.flagged.items()]
    return [Entry(CHECKS[name].label, records.take(rows)) for name, rows in found if rows.any()]


def _own_columns(records: Records) -> list[str]:
    """Without a wide table's other species, which may be hundreds."""
    others = set(records.species_columns) - {records.response} if records.response else set()
    return [name for name in records.table.columns if name not in others]


def write_entries(entries: list[Entry], path: Path) -> None:
    """The rows as the file has them, after their number and the reason."""
    brief = sum(len(one.records) * len(_own_columns(one.records)) for one in entries) > _MOST_CELLS

    def frames() -> Iterator[pd.DataFrame]:
        for entry in entries:
            table = entry.records.table
            roles = [name for name in table.columns if name in entry.records.role_columns[:5]]
            cells = table.frame(roles if brief else _own_columns(entry.records))
            cells = cells.rename(columns={name: f"{name} (file)" for name in ("row", "reason")})
            yield pd.concat(
                [pd.DataFrame({"row": table.rows, "reason": entry.reason}), cells], axis=1
            )

    rows = pd.concat([pd.DataFrame({"row": np.empty(0, int), "reason": ""}), *frames()])
    write_table(rows.sort_values("row", kind="stable").fillna("").reset_index(drop=True), path)


def write_preparation(study: Study, folder: Path) -> None:
    write_entries(left_out(study), folder / outputs.EXCLUDED.name)
    if kept := doubtful(study):
        write_entries(kept, folder / outputs.FLAGGED.name)
    if region := study.training.region:
        (folder / outputs.AREA.name).write_text(shapely.to_geojson(region.outline()))
