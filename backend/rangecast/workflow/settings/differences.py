"""How two specs differ, in the words of the app's form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo

from rangecast.errors import counted
from rangecast.intake.cleaning.settings import CHECKS
from rangecast.sdm.learners.base import Learner
from rangecast.sdm.options import OneOf
from rangecast.sdm.recipes import Step
from rangecast.sdm.tuning.tunable import Among, Between
from rangecast.workflow.preparing.areas import Area
from rangecast.workflow.settings.model import PRESETS
from rangecast.workflow.spec import Spec

_MOST_LISTED = 8
_FILES = ("source", "also", "join")
_MODEL = ("preset", "learner", "ensemble", "auto")
# A run of one file writes down how it read it, and a run of several does not.
_READING = ("species_column", "response", "x_column", "y_column", "date_column", "crs")


class SpecDifference(BaseModel):
    path: str = Field(description="In the spec, such as `threshold.rule`.")
    setting: str = Field(description="As the app's form names it.")
    baseline: str = Field(description="In the first run.")
    value: str = Field(description="In this run.")


def _marks(about: FieldInfo) -> list[Any]:
    """A field's annotations, also where it is optional."""
    inner = (getattr(one, "__metadata__", ()) for one in get_args(about.annotation))
    return [*about.metadata, *(mark for marks in inner for mark in marks)]


@dataclass(frozen=True)
class _Words:
    file_names: Mapping[str, str]

    def of(self, value: Any, name: str = "", about: FieldInfo | None = None) -> str:
        marks = _marks(about) if about else []
        options = next((one.options for one in marks if isinstance(one, OneOf | Among)), {})
        match value:
            case None:
                return "Not set"
            case bool():
                return "On" if value else "Off"
            case int() | float():
                return f"{value:,.10g}" if name != "seed" else str(value)
            case str() if name in _FILES:
                return self.file_names.get(value, value)
            case str():
                return options[value].label if value in options else value
            case _ if not value:
                return "None"
            case _ if name in ("polygon", "inside"):
                return "A polygon"
            case _ if name in ("outside", "visits"):
                return counted(len(value), "polygon" if name == "outside" else "visit")
            case BaseModel():
                return self._of_part(value)
            case dict():
                keys = {key: one.label for key, one in CHECKS.items() if name == "checks"}
                return "; ".join(f"{keys.get(key, key)}: {one}" for key, one in value.items())
        each = [self.of(one, name, about) for one in value]
        if any(isinstance(one, Between) for one in marks):
            return " to ".join(each)
        rest = len(each) - _MOST_LISTED
        return ", ".join(each[:_MOST_LISTED]) + f" and {rest:,} more" * (rest > 0)

    def _of_part(self, part: BaseModel) -> str:
        """Its kind, and the settings that are not the kind's defaults."""
        fields = type(part).model_fields
        kind = part.label if isinstance(part, Learner | Step) else ""
        if isinstance(part, Area):
            kind = self.of(part.kind, about=fields["kind"])
        own = "; ".join(
            f"{fields[name].title or name.replace('_', ' ')}: {self.of(value, name, fields[name])}"
            for name, value in part
            if value != fields[name].default and not (kind and name == "kind")
        )
        return f"{kind} ({own})" if kind and own else kind or own

    def of_pair(self, pair: Sequence[Any], name: str, about: FieldInfo) -> list[str]:
        """Long lists that overlap are told by what they do not share."""
        if all(isinstance(one, list) for one in pair) and name in ("use", "exclude_rows"):
            shared = set(pair[0]) & set(pair[1])
            own = [[one for one in whole if one not in shared] for whole in pair]
            if any(own) and len(shared) > 2:
                return [
                    f"{len(whole):,}, "
                    + (f"with {self.of(extra)}" if extra else f"without {self.of(lacking)}")
                    for whole, extra, lacking in zip(pair, own, own[::-1], strict=True)
                ]
        return [self.of(one, name, about) for one in pair]

    def of_model(self, spec: Spec) -> str:
        if spec.integration.integrate:
            return "Integrated model"
        if spec.ensemble.members:
            return f"An ensemble ({self.of(spec.ensemble)})"
        return self.of(spec.learner) if spec.learner else PRESETS["auto"].label


def difference_of(path: str, setting: str, baseline: str, value: str) -> SpecDifference:
    value += " (not the same)" * (value == baseline)
    return SpecDifference(path=path, setting=setting, baseline=baseline, value=value)


def _within(
    first: BaseModel, second: BaseModel, words: _Words, path: str = "", section: str = ""
) -> Iterator[SpecDifference]:
    for name, about in type(first).model_fields.items():
        a, b = pair = getattr(first, name), getattr(second, name)
        if a == b:
            continue
        title = f"Settings of {a.label}" if isinstance(a, Learner) else about.title or name
        heading = section
        if path == "sampling.":
            heading = "Thinning" if name.startswith("thin") else "Background"
        setting = f"{heading} → {title}" if heading and heading != title else title
        if isinstance(a, BaseModel) and type(a) is type(b) and not section:
            yield from _within(a, b, words, f"{name}.", title)
        elif name in ("sources", "members") and list(map(type, a)) == list(map(type, b)):
            for at, (one, other) in enumerate(zip(a, b, strict=True)):
                yield from _within(one, other, words, f"{path}{name}.{at}.", one.label or title)
        else:
            yield difference_of(path + name, setting, *words.of_pair(pair, name, about))


def _model_kind(spec: Spec) -> object:
    return type(spec.learner), bool(spec.ensemble.members), bool(spec.integration.integrate)


def _has_usual_recipe(spec: Spec) -> bool:
    return spec.recipe is None or bool(spec.learner and spec.recipe == list(spec.learner.recipe))


def _noise(first: Spec, second: Spec) -> set[str]:
    """The paths that differ only because a run fills them in."""
    pair = first, second
    paths = {"preset", "integration.integrate"}
    if not all(one.integration.integrate for one in pair):
        paths.add("integration.sources")
    if all(map(_has_usual_recipe, pair)):
        paths.add("recipe")
    if not all(one.tunes or one.selection.method in ("forward", "backward") for one in pair):
        paths.add("tuning.metric")
    if len({bool(one.records.also or one.integration.integrate) for one in pair}) > 1:
        paths |= {f"records.{name}" for name in _READING}
    if first.validation.scheme != second.validation.scheme:
        paths |= {"validation.block_km", "validation.assignment"}
    shared = set(first.predictors.use or []) & set(second.predictors.use or [])
    classes = [shared & set(one.predictors.categorical or []) for one in pair]
    if shared and classes[0] == classes[1]:
        paths.add("predictors.categorical")
    return paths


def spec_differences(
    first: Spec, second: Spec, file_names: Mapping[str, str] | None = None
) -> list[SpecDifference]:
    """Of two resolved specs. Another model is one difference, not one for each of its defaults."""
    words, noise = _Words(file_names or {}), _noise(first, second)
    found = []
    if _model_kind(first) != _model_kind(second):
        found.append(difference_of("learner", "Model", *map(words.of_model, (first, second))))
        second = second.model_copy(update={name: getattr(first, name) for name in _MODEL})
    return found + [one for one in _within(first, second, words) if one.path not in noise]
