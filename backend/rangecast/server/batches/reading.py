"""What a worker remembers of a batch's file from one species to the next."""

from uuid import UUID

from rangecast.workflow.batches.species import with_species_columns
from rangecast.workflow.integration.sources import read_sources
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.spec import Spec

_MOST_BATCHES = 16
_species_columns: dict[UUID, list[str]] = {}


def for_batch(batch_id: UUID, inputs: Inputs, spec: Spec) -> Inputs:
    """Finding a wide table's species reads every column, and a run then needs only its own."""
    if spec.records.also or spec.integration.integrate:
        return inputs
    if batch_id not in _species_columns:
        if len(_species_columns) >= _MOST_BATCHES:
            _species_columns.clear()
        found, _ = read_sources(inputs.records, spec, inputs.find)
        _species_columns[batch_id] = found.species_columns
    return with_species_columns(inputs, _species_columns[batch_id])
