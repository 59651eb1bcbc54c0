"""The report of a result folder, which may hold the user's own files too."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rangecast.errors import InputError
from rangecast.workflow.analyses.products import MANIFEST
from rangecast.workflow.fitness.reviews import read_reviews
from rangecast.workflow.reporting.dossier import EXPORTS, MOST_ANALYSES, Analysis, Dossier
from rangecast.workflow.reporting.methods import sentences_of
from rangecast.workflow.reporting.protocol import Answers, read_answers
from rangecast.workflow.reporting.writing import ODMAP, REPORT, Report, make_report
from rangecast.workflow.results.result import Result

ANSWERS = "odmap_answers.json"


def dossier_in(folder: Path, elsewhere: Sequence[Path] = ()) -> Dossier:
    """With the analyses in its subfolders, and its saved reviews and answers."""
    result = Result(folder)
    result.summary  # noqa: B018 (refuses a folder that is no result)
    inside = (path.parent for path in sorted(folder.glob(f"[!.]*/{MANIFEST}")))
    found = [Analysis.at(path, path.name) for path in inside if path.name not in EXPORTS]
    found = [one for one in found if one.product.maps or one.product.tables or one.product.charts]
    found = [one for one in found if not one.product.outdated]
    known = {one.folder.resolve() for one in found}
    found += [
        Analysis.at(one, one.resolve().name) for one in elsewhere if one.resolve() not in known
    ]
    if stale := [one.folder for one in found if one.product.outdated]:
        raise InputError(f"“{stale[0]}” is of an earlier run. Make it anew, or leave it out.")
    if len(found) > MOST_ANALYSES:
        raise InputError(f"A report holds at most {MOST_ANALYSES} analyses. Move some elsewhere.")
    saved = read_answers(folder / ANSWERS, {})[0].given if (folder / ANSWERS).exists() else {}
    return Dossier(result, found, read_reviews(folder), saved)


def report_in(
    folder: Path,
    answers: Path | None = None,
    elsewhere: Sequence[Path] = (),
    *,
    show_records: bool = True,
) -> Report:
    """Write the report and ODMAP's CSV anew, and add these answers to those that are saved."""
    run, notes, csv = dossier_in(folder, elsewhere), list[str](), folder / ODMAP.file
    files = {}
    if answers:
        new, notes = read_answers(answers, sentences_of(run))
        run = replace(run, answers=Answers(answers={**run.answers, **new.answers}).given)
        files[ANSWERS] = Answers(answers=dict(run.answers)).model_dump_json(indent=2).encode()
    report = make_report(run, show_records=show_records)
    taken_in = answers and csv.exists() and csv.samefile(answers) and not notes
    if taken_in or not _edited(folder):
        files[ODMAP.file] = report.csv
    else:
        notes.append(f"“{csv}” has been edited, so it was left as it is. To use it: --answers.")
    with TemporaryDirectory(dir=folder, prefix=".working-") as scratch:
        for name, content in (files | {REPORT.file: report.html}).items():
            (draft := Path(scratch, name)).write_bytes(content)
            draft.replace(folder / name)
    return replace(report, notes=[*notes, *report.notes])


def _edited(folder: Path) -> bool:
    """A report holds the checksum of the CSV that was written with it."""
    csv, report = folder / ODMAP.file, folder / REPORT.file
    if not csv.exists():
        return False
    digest = hashlib.sha256(csv.read_bytes()).hexdigest().encode()
    return not (report.is_file() and digest in report.read_bytes())


def remove_report(folder: Path) -> None:
    """An earlier run's must not stay beside a new result."""
    if not _edited(folder):
        (folder / ODMAP.file).unlink(missing_ok=True)
    if (folder / REPORT.file).is_file():
        (folder / REPORT.file).unlink()
