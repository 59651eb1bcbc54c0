"""Shapley values for the rows of a table."""

from pathlib import Path
from typing import Any

from rangecast.errors import InputError
from rangecast.intake.export import write_table
from rangecast.intake.names import bind
from rangecast.intake.predictors import read_columns
from rangecast.intake.tables import Table
from rangecast.workflow.explanation import explainer_of, player_label
from rangecast.workflow.model_file import PortableModel
from rangecast.workflow.placing import form_for_table


def explain_table(portable: PortableModel, table: Table, out: Path) -> list[str]:
    """Write the rows with their values, and return notes for the user."""
    remedy = "The model needs a column for each of its predictors."
    bound = bind(portable.training, table.columns, "column", remedy)
    columns = read_columns(table, {bound[one.name]: one for one in portable.needed})
    portable, inputs, notes = form_for_table(portable, table, columns)
    explainer = explainer_of(portable)
    names = (f"shapley {player_label(name)}" for name in explainer.names)
    added: dict[str, Any] = {
        "prediction": portable.explained.values(inputs).astype(float),
        "base": explainer.base,
    }
    added |= dict(zip(names, explainer.values(inputs).T, strict=True))
    if taken := set(added) & set(table.columns):
        raise InputError(f"“{table.label}” already has a column “{min(taken)}”. Rename it.")
    write_table(table.frame().assign(**added), out)
    scale = f"The base and the values add up to the prediction on the {explainer.scale} scale."
    return [*notes, f"{scale} They are {explainer.method}."]
