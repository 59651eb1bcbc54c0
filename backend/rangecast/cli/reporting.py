"""The report and the ODMAP protocol of a result folder."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rangecast.cli.display import show_notes
from rangecast.cli.options import flag


def report(
    result: Annotated[Path, Argument(help="A result folder.")],
    answers: Annotated[
        Path | None, flag("FILE", "For ODMAP: a filled-in odmap.csv, or JSON. They are saved.")
    ] = None,
    analysis: Annotated[
        list[Path] | None, flag("DIR", "An analysis of this result kept elsewhere. Repeatable.")
    ] = None,
    records: Annotated[bool, Option(help="Draw the presences on a map.")] = True,
) -> None:
    """Write report.html and odmap.csv anew, with later analyses, reviews and answers."""
    from rangecast.workflow.reporting.folders import report_in
    from rangecast.workflow.reporting.writing import REPORT

    made = report_in(result, answers, analysis or [], show_records=records)
    show_notes(made.notes)
    print(made.headline)
    for one in made.protocol.open_entries:
        print(f"  {one.id:<17} {one.label}. {one.question or ''}".rstrip())
    print(f"The report is {result / REPORT.file}")


def after_run(result: Path) -> None:
    """The result is whole by now, so no failure here may make the run look lost."""
    from rangecast.workflow.reporting.folders import ANSWERS, remove_report, report_in

    try:
        remove_report(result)
        show_notes(report_in(result).notes)
        if (result / ANSWERS).exists():
            show_notes([f"The report keeps the earlier run's answers, in {result / ANSWERS}."])
    except Exception as error:
        show_notes([f"The result is saved, but not its report: {error} Try `rangecast report`."])
