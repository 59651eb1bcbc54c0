from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rangecast.cli.display import show_notes
from rangecast.errors import InputError

if TYPE_CHECKING:
    from rangecast.workflow.spec import Spec
    from rangecast.workflow.study import Inputs

COMMANDS: tuple[Callable[..., None], ...] = ()


def for_each_species(
    job: Any, species: list[str], inputs: "Inputs", spec: "Spec", out: Path, threads: int
) -> None:
    from slugify import slugify

    folders: set[str] = set()
    failures = []
    for name in sorted(species):
        slug = slugify(name, max_length=80) or "species"
        spellings = (slug, *(f"{slug}-{number}" for number in range(2, len(folders) + 2)))
        folders.add(folder := next(one for one in spellings if one not in folders))
        try:
            job(inputs, spec.changed({"records": {"species": name}}), out / folder, threads)
        except InputError as error:
            failures.append(f"Skipped “{name}”: {error}")
    if len(failures) == len(folders):
        raise InputError(f"None of the {len(folders)} species could be modelled. {failures[0]}")
    show_notes(failures)
