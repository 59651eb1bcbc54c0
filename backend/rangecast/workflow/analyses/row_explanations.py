"""Shapley values for the rows of a table."""

from pathlib import Path
from typing import Any

import numpy as np

from rangecast.errors import InputError
from rangecast.intake.export import write_table
from rangecast.intake.tables import Table
from rangecast.workflow.fitting.explanation import explainer_of, player_label
from rangecast.workflow.models.model_file import PortableModel
from rangecast.workflow.models.placing import form_for_table
from rangecast.workflow.models.prediction import columns_for


def explain_table(
    portable: PortableModel, table: Table, out: Path, *, trust_units: bool = False
) -> list[str]:
    """Write the rows with their values, and return notes for the user."""
    columns, notes = columns_for(portable, table, trust_units=trust_units)
    empty = np.isnan(list(columns.values())).all(axis=0)
    portable, inputs, form_notes = form_for_table(portable, table, columns)
    explainer = explainer_of(portable)
    names = (f"shapley {player_label(name)}" for name in explainer.names)
    added: dict[str, Any] = {
        "prediction": portable.explained.values(inputs).astype(float),
        "base": explainer.base,
    }
    added |= dict(zip(names, explainer.values(inputs).T, strict=True))
    if taken := set(added) & set(table.columns):
        raise InputError(f"“{table.label}” already has a column “{min(taken)}”. Rename it.")
    write_table(
        table.frame().assign(**{n: np.where(empty, np.nan, v) for n, v in added.items()}), out
    )
    scale = f"The base and the values add up to the prediction on the {explainer.scale} scale."
    return [*notes, *form_notes, f"{scale} They are {explainer.method}."]
