"""A batch on disk: a result folder for each species, and the status of all."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel, Field
from slugify import slugify

from rangecast.errors import InputError
from rangecast.workflow.analyses.publishing import remove_product
from rangecast.workflow.batches.settings import PRIORITIES, RICHNESS
from rangecast.workflow.batches.species import SpeciesStatus, write_status
from rangecast.workflow.results import outputs

INDEX, STATUS = "batch.json", "status.csv"


class Entry(SpeciesStatus):
    folder: str = Field(pattern=r"^[a-z0-9-]+$")


class BatchFolder(BaseModel):
    species: list[Entry]

    @classmethod
    def of(cls, names: Iterable[str]) -> "BatchFolder":
        taken, entries = {RICHNESS, PRIORITIES}, []
        for name in sorted(names):
            slug = slugify(name, max_length=80) or "species"
            spellings = (slug, *(f"{slug}-{number}" for number in range(2, len(taken) + 2)))
            taken.add(folder := next(one for one in spellings if one not in taken))
            entries.append(Entry(species=name, status="queued", folder=folder))
        return cls(species=entries)

    @classmethod
    def read(cls, folder: Path) -> "BatchFolder | None":
        try:
            return cls.model_validate_json((folder / INDEX).read_bytes())
        except (OSError, ValueError):
            return None

    def begin(self, folder: Path) -> None:
        """Take an earlier batch's place. What was made of its maps no longer holds."""
        if BatchFolder.read(folder):
            for name in (RICHNESS, PRIORITIES):
                remove_product(folder / name)
        elif foreign := [name for name in (INDEX, STATUS) if (folder / name).exists()]:
            raise InputError(
                f"“{folder / foreign[0]}” is in the way, and no earlier batch wrote it. Move it, "
                "or choose another folder (--out)."
            )
        folder.mkdir(parents=True, exist_ok=True)
        self.write(folder)

    def write(self, folder: Path) -> None:
        draft = folder / f".{INDEX}.new"
        draft.write_text(self.model_dump_json(indent=2), "utf-8")
        draft.replace(folder / INDEX)
        rows = [one.row() | {"result": one.folder if one.figures else None} for one in self.species]
        write_status(rows, draft)
        draft.replace(folder / STATUS)


def results_in(paths: Sequence[Path]) -> tuple[list[Path], int]:
    """The results among these batches and results, and how many species of the batches lack one.

    A species that failed may have a folder from an earlier batch, which must not count.
    """
    results, lacking = [], 0
    for path in paths:
        if batch := BatchFolder.read(path):
            results += [path / one.folder for one in batch.species if one.figures]
            lacking += sum(not one.figures for one in batch.species)
        elif (path / outputs.SUMMARY.name).is_file():
            results.append(path)
        else:
            raise InputError(
                f"“{path}” is neither a batch nor a result. Give a folder that `rangecast run` "
                "wrote."
            )
    return results, lacking
