"""`rangecast run` on a file of several species: a process per core, and a species at a time."""

import io
import sys
import traceback
from collections.abc import Callable
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from rangecast.cli.display import show_notes
from rangecast.errors import InputError, is_disk_full
from rangecast.parallel import in_processes

if TYPE_CHECKING:
    from rangecast.intake.records import Records
    from rangecast.workflow.batches.folders import Entry
    from rangecast.workflow.batches.species import Figures
    from rangecast.workflow.preparing.study import Inputs
    from rangecast.workflow.spec import Spec

Job = Callable[["Inputs", "Spec", Path, int], None]
_NOTE = "Note: "
_DIED = "Its process stopped, most likely for lack of memory. Run fewer at once (--threads)."


@dataclass(frozen=True)
class _Ending:
    reason: str | None = None
    figures: "Figures | None" = None
    notes: list[str] = field(default_factory=list)
    trace: str = ""


def _quietly(work: Callable[[], "Figures | None"]) -> _Ending:
    """Hundreds of species' messages would bury the status. Each one's are in its summary."""
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
            figures = work()
    except InputError as error:
        return _Ending(str(error))
    except MemoryError:
        return _Ending("It ran out of memory. Run fewer at once (--threads).")
    except OSError as error:
        full = "The disk is full. Make room, and run it again."
        return _Ending(full if is_disk_full(error) else f"Its files cannot be used: {error}.")
    except Exception as error:
        return _Ending(f"A fault in Rangecast: {error!r}", trace=traceback.format_exc())
    lines = said.getvalue().splitlines()
    return _Ending(None, figures, [one[len(_NOTE) :] for one in lines if one.startswith(_NOTE)])


def _line(entry: "Entry") -> str:
    from rangecast.workflow.results.wording import km2, percent

    if entry.reason:
        return f"Skipped “{entry.species}”: {entry.reason}"
    if (figures := entry.figures) is None:
        return entry.species
    line = f"{entry.species}: AUC {figures.auc:.2f}"
    if figures.range_km2 is None:
        return line
    beyond = percent(figures.extrapolated_share or 0)
    return f"{line}, {km2(figures.range_km2)} of {figures.area} ({beyond} extrapolated)"


def for_each(
    job: Job,
    found: "Records",
    inputs: "Inputs",
    spec: "Spec",
    out: Path,
    threads: int,
    *,
    fitting: bool,
) -> None:
    # Imported before the fork, so that the processes share it.
    import rangecast.workflow.pipeline
    import rangecast.workflow.printing.drawing
    import rangecast.workflow.reporting.folders  # noqa: F401
    from rangecast.workflow.batches.folders import STATUS, BatchFolder
    from rangecast.workflow.batches.species import Figures, require_few_enough, sharing, tally
    from rangecast.workflow.results.result import Result
    from rangecast.workflow.warming import warm_up

    require_few_enough(len(found.species))
    batch, inputs = BatchFolder.of(found.species), sharing(inputs, spec, found)
    total, workers = len(batch.species), min(threads, len(batch.species))

    def run(entry: "Entry") -> "Figures | None":
        own = spec.changed({"records": {"species": entry.species}})
        job(inputs, own, out / entry.folder, threads // workers)
        return Figures.of(Result(out / entry.folder).summary) if fitting else None

    if fitting:
        batch.begin(out)
        warm_up(workers)
    # The commonest take longest, so starting with them leaves no core idle at the end.
    order = sorted(batch.species, key=lambda one: -found.species[one.species])
    notes: list[list[str]] = []
    try:
        endings = in_processes(lambda entry: _quietly(lambda: run(entry)), order, workers)
        with closing(endings):
            for done, (entry, ending) in enumerate(endings, 1):
                ending = ending or _Ending(_DIED)
                entry.status = "failed" if ending.reason else "succeeded"
                entry.reason, entry.figures = ending.reason, ending.figures
                notes += [ending.notes] * (not ending.reason)
                print(f"{ending.trace}[{done}/{total}] {_line(entry)}", file=sys.stderr)
                if fitting:
                    batch.write(out)
    except KeyboardInterrupt:
        for entry in batch.species:
            entry.status = "cancelled" if entry.status == "queued" else entry.status
        if fitting:
            batch.write(out)
        raise
    if not notes:
        raise InputError(f"None of the {total} species could be modelled. {_line(order[0])}")
    show_notes(note for note in notes[0] if all(note in own for own in notes))
    if fitting:
        print(f"{tally(batch.species)}. See {out / STATUS}, and each species' own notes.")
        print(f"Next: rangecast richness {out}, or rangecast priorities {out}")
    else:
        print(f"{len(notes):,} of {total:,} species could be modelled. See {out}")
