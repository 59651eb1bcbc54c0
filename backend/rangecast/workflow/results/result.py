"""A finished result folder, opened for questions and further analyses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from rangecast.errors import InputError
from rangecast.geo.reading import Layer, blank_layer
from rangecast.geo.stack import Stack
from rangecast.intake.layers import read_layers
from rangecast.sdm.explain.shapley import Explainer
from rangecast.sdm.fitting.model import Model
from rangecast.workflow.fitting.explanation import Explanation, explainer_of
from rangecast.workflow.maps.derived_maps import where_mapped
from rangecast.workflow.models.model_file import PortableModel, load_model
from rangecast.workflow.models.stored_models import load_models
from rangecast.workflow.preparing.landscape import sample_cells
from rangecast.workflow.preparing.on_layers import environment
from rangecast.workflow.results import outputs
from rangecast.workflow.results.documents import read_summary
from rangecast.workflow.results.summary import Summary
from rangecast.workflow.spec import Spec, read_spec

_MAPPED = "\nmapped"


@dataclass(frozen=True, eq=False)
class Result:
    folder: Path

    @cached_property
    def summary(self) -> Summary:
        return read_summary(self.folder)

    @cached_property
    def spec(self) -> Spec:
        return read_spec(self.folder / outputs.SPEC.name)

    @cached_property
    def portable(self) -> PortableModel:
        return load_model(self.folder)

    @cached_property
    def explanation(self) -> Explanation:
        if not (path := self.folder / outputs.EXPLANATION.name).is_file():
            raise InputError(
                f"“{self.folder}” has no {path.name}. Give a result that `rangecast run` wrote."
            )
        return Explanation.model_validate_json(path.read_bytes())

    @cached_property
    def explainer(self) -> Explainer:
        return explainer_of(self.portable)

    @cached_property
    def fold_models(self) -> list[Model]:
        seen = self.portable.experience
        row = {name: values[:1] for name, values in (seen.columns | seen.place).items()}
        return load_models(self.folder / outputs.FOLD_MODELS.name, row)

    def present(self, layers: Sequence[Layer]) -> Stack | None:
        """The run's layers, on the cells that it mapped."""
        if self.summary.map is None:
            return None
        (mapped,) = read_layers(self.folder / outputs.SUITABILITY.name)
        layers = [blank_layer(mapped.grid)] if self.portable.field_alone else layers
        whole = environment(layers, self.spec, mapped.grid.crs)
        stack = whole.stack(np.array(self.summary.map.period, int))
        return where_mapped(stack.layers, mapped)

    def require_own(self, stack: Stack) -> None:
        """Refuse layers that do not give the result's own map."""
        (mapped,) = read_layers(self.folder / outputs.SUITABILITY.name)
        both = replace(stack, layers=[*stack.layers, replace(mapped, name=_MAPPED)])
        cells = sample_cells(both, 300)
        inputs = self.portable.inputs(cells.columns, cells.x, cells.y, stack.grid.crs)
        again = self.portable.model.predict(inputs)
        # Warping in other windows may move a value across a tree's cut here and there.
        if not len(cells) or np.isclose(again, cells.columns[_MAPPED], atol=1e-3).mean() < 0.95:
            raise InputError(
                f"These layers do not give the map in “{self.folder}”. Give those that it was "
                "made from (--layers)."
            )
