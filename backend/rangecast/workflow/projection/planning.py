"""Which layers each scenario is mapped from, and on which grid. Nothing here needs a model."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rangecast.arrays import Columns
from rangecast.errors import InputError, counted, listing
from rangecast.geo.crs import same_crs
from rangecast.geo.reading import Layer
from rangecast.geo.stack import Stack
from rangecast.intake.layers import align
from rangecast.intake.names import bind
from rangecast.intake.predictors import Predictor
from rangecast.spelling import name_key
from rangecast.workflow.models.prediction import bound_layers, refuse_worded_classes, spellings
from rangecast.workflow.models.units import Probe, refuse_changed_units, refuse_other_units
from rangecast.workflow.projection import mismatches
from rangecast.workflow.projection.scenarios import Scenario, by_time, require_usable_names
from rangecast.workflow.projection.settings import Projection
from rangecast.workflow.results.wording import percent

_MOST = 0.5
_MOST_OWN_NOTES = 6


@dataclass(frozen=True)
class Plan:
    name: str
    stack: Stack
    own_extent: bool
    held: list[str]
    notes: list[str]


def plan_scenarios(
    predictors: Sequence[Predictor],
    present: Stack | None,
    scenarios: Sequence[Scenario],
    settings: Projection,
    *,
    optional: Sequence[Predictor] = (),
    training: Columns | None = None,
) -> list[Plan]:
    """`optional` predictors are those that the model dropped."""
    if not scenarios:
        raise InputError("There is no scenario to project to. Add one (--scenario).")
    scenarios = by_time(scenarios)
    require_usable_names([one.name for one in scenarios])
    refuse_worded_classes(predictors)
    known = [one.name for one in (*predictors, *optional)]
    hold = set(bind(settings.hold, known, "predictor", "Correct what is held (--hold).").values())
    if present is None and (hold or settings.dispersal != "unlimited"):
        need = "Holding a predictor" if hold else "Dispersal from the present range"
        raise InputError(f"{need} needs the present layers. Add them (--layers).")
    if settings.dispersal_km and present and present.grid.crs is None:
        raise InputError(
            "The layers have no CRS, so a dispersal distance cannot be measured. Assign their CRS, "
            "or choose none or unlimited (--dispersal)."
        )
    probe = Probe.of(present) if present else None
    if probe and not probe.cells:
        raise InputError(
            "No cell of the present area has data in every layer. Check that the layers and the "
            "area overlap."
        )
    planner = _Planner(predictors, optional, hold, probe, settings, training)
    return [planner.plan(scenario) for scenario in scenarios]


def shared_notes(plans: Sequence[Plan], notes: Sequence[Sequence[str]]) -> list[str]:
    """Each note once, with the scenarios it is about unless that is all of them."""
    about: dict[str, list[str]] = {}
    for plan, its in zip(plans, notes, strict=True):
        for note in its:
            about.setdefault(note, []).append(plan.name)
    common = [note for note, names in about.items() if len(names) == len(plans)]
    own = [f"{listing(names, 3)}: {note}" for note, names in about.items() if note not in common]
    if (rest := len(own) - _MOST_OWN_NOTES) > 0:
        own[_MOST_OWN_NOTES:] = [f"Single scenarios have {counted(rest, 'further note')}."]
    return common + own


@dataclass(frozen=True)
class _Planner:
    predictors: Sequence[Predictor]
    optional: Sequence[Predictor]
    hold: set[str]
    probe: Probe | None
    settings: Projection
    training: Columns | None

    def plan(self, scenario: Scenario) -> Plan:
        try:
            return self._plan(scenario)
        except InputError as error:
            raise InputError(f"Scenario “{scenario.name}”: {error}") from None

    def _plan(self, scenario: Scenario) -> Plan:
        changing, held = self._split(scenario)
        layers, notes = bound_layers(changing, scenario.layers)
        own, grid_notes = align(layers)
        if self.probe is None:
            self._check_units(own, {})
            return Plan(scenario.name, own, True, [], notes + grid_notes)
        present = self.probe.stack
        own = _with_crs_of(present, own, notes)
        comparable = (own.grid.crs is None) == (present.grid.crs is None)
        found = self.probe.read(own.layers) if comparable else {}
        self._check_units(own, found)
        notes += mismatches.pattern_notes(self.probe.values, self._numbers(found))
        covered = float((~np.isnan(list(found.values())).any(axis=0)).mean()) if found else 0
        layers = [*own.layers, *(layer for name in held for layer in present.by_name[name])]
        if held:
            notes.append(f"Held at present values: {listing(held, 25)}.")
        if self.settings.extent == "auto" and covered > _MOST:
            if any(present.grid.offset_in(one.grid) is None for one in own.layers):
                notes.append("The scenario's layers were resampled onto the present map's grid.")
            return Plan(scenario.name, replace(present, layers=layers), False, held, notes)
        if self.settings.dispersal != "unlimited":
            raise InputError(
                "It is mapped as another region, where there is no present range to disperse "
                "from. Choose unlimited dispersal (--dispersal), or project it separately."
            )
        stack = Stack(layers, own.grid.coarsened(_aggregation(present)))
        if held and not (comparable and Probe.of(stack).cells):
            raise InputError(
                f"It lies where the present has no {listing(held)} to hold. Add those layers for "
                "its region (--scenario)."
            )
        share = percent(covered)
        why = f", as it covers {share} of the present map" * (self.settings.extent == "auto")
        unmasked = " The present's mask does not apply there." * (present.rule is not None)
        notes.append(f"Mapped as another region, on its own grid and with no change map{why}.")
        notes[-1] += unmasked
        return Plan(scenario.name, stack, True, held, notes + grid_notes)

    def _split(self, scenario: Scenario) -> tuple[list[Predictor], list[str]]:
        """The predictors that the scenario supplies, and the names of those that are held."""
        names = list(dict.fromkeys(layer.name for layer in scenario.layers))
        changing = [
            one
            for one in (*self.predictors, *self.optional)
            if one.name not in self.hold and spellings(one.name, names)
        ]
        held = [one.name for one in self.predictors if one not in changing]
        missing = [name for name in held if name not in self.hold]
        if not any(spellings(one.name, names) for one in (*self.predictors, *self.optional)):
            raise InputError(
                f"None of its layers, {listing(names)}, is named as a predictor: "
                f"{listing(one.name for one in self.predictors)}. Rename its files or bands."
            )
        if missing and not (self.settings.hold_missing and self.probe):
            raise InputError(
                f"It has no layer for {listing(missing, 25)}. Add what is missing, or keep the "
                f"present values of these (--hold {','.join(missing)}) or of whatever is lacking "
                "(--hold-missing)"
                + ("." if self.probe else ", which needs the present layers (--layers).")
            )
        used = {layer for one in changing for layer in spellings(one.name, names)}
        for name in missing:
            if alike := [one for one in names if one not in used and _contains(one, name)]:
                raise InputError(
                    f"It has no layer “{name}”, but has {listing(alike)}. Rename the one that is "
                    f"meant, or keep the present values all the same (--hold {name})."
                )
        if not changing:
            raise InputError("All of its layers are held, so nothing changes. Hold fewer (--hold).")
        return changing, held

    def _check_units(self, own: Stack, found: Columns) -> None:
        if self.settings.trust_units:
            return
        continuous = [
            one for one in self.predictors if one.kind == "continuous" and one.name in own.by_name
        ]
        now = self.probe.values if self.probe else {}
        mismatches.refuse_swapped(now, self._numbers(found))
        if unpaired := [
            one for one in continuous if not refuse_changed_units(one.name, now, found)
        ]:
            refuse_other_units(unpaired, own, self.training or now)
        for one in self.predictors:
            if one.name in found and one.kind == "categorical":
                mismatches.refuse_recoded(one.name, now[one.name], found[one.name])
            elif one.name in found:
                mismatches.refuse_false_temperature(one.name, now[one.name], found[one.name])

    def _numbers(self, found: Columns) -> Columns:
        """The continuous layers that the present has too."""
        now = self.probe.values if self.probe else {}
        return {
            one.name: found[one.name]
            for one in (*self.predictors, *self.optional)
            if one.kind == "continuous" and one.name in found and one.name in now
        }


def _contains(layer: str, predictor: str) -> bool:
    """As `bio_1_2050` does `bio1`, and `bio12` does not."""
    words = re.findall(r"\d+|[^\W\d_]+", layer)
    runs = (words[start:end] for end in range(len(words) + 1) for start in range(end))
    return any(name_key(" ".join(run)) == name_key(predictor) for run in runs)


def _with_crs_of(present: Stack, own: Stack, notes: list[str]) -> Stack:
    """Where only one of the two has a CRS, equal bounds show that it is the same."""
    crs = present.grid.crs
    if (own.grid.crs is None) == (crs is None):
        return own
    grids = [present.grid, *(one.grid for one in present.layers if same_crs(one.grid.crs, crs))]
    if not any(own.grid.covers_same_ground(grid) for grid in grids):
        return own
    notes.append(
        "Only one of scenario and present has a CRS. Their bounds agree, so they share it."
    )
    layers: list[Layer] = [replace(one, grid=replace(one.grid, crs=crs)) for one in own.layers]
    return Stack(layers, replace(own.grid, crs=crs))


def _aggregation(present: Stack) -> int:
    """How many of its layers' cells lie along one of the map's."""
    grid = present.grid
    factors = Counter(
        max(1, round(grid.resolution[0] / layer.grid.resolution[0]))
        for layer in present.layers
        if same_crs(layer.grid.crs, grid.crs)
    )
    return 1 if 1 in factors or not factors else factors.most_common(1)[0][0]
