"""Putting a report together."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from rangecast.errors import counted
from rangecast.progress import SILENT, Progress
from rangecast.report.page import render
from rangecast.report.references import cited_in
from rangecast.workflow.analyses.products import Attachment, Product
from rangecast.workflow.fitness.verdicts import USES, VERDICTS
from rangecast.workflow.reporting.dossier import Dossier
from rangecast.workflow.reporting.front import front_of
from rangecast.workflow.reporting.methods import methods_text, sentences_of
from rangecast.workflow.reporting.on_data import data_credits
from rangecast.workflow.reporting.parts import analysis_part, checksums, evidence_parts, maps_part
from rangecast.workflow.reporting.phrasing import without_flags
from rangecast.workflow.reporting.pictures import Artist
from rangecast.workflow.reporting.protocol import Protocol, protocol_of

REPORT = Attachment(file="report.html", media_type="text/html", description="The report")
ODMAP = Attachment(file="odmap.csv", media_type="text/csv", description="The ODMAP protocol")
_USUAL_PICTURES, _PICTURES_PER_ANALYSIS = 16, 3


@dataclass(frozen=True)
class Report:
    html: bytes
    csv: bytes
    protocol: Protocol
    notes: list[str]

    @property
    def headline(self) -> str:
        if count := len(self.protocol.open):
            verb = "is" if count == 1 else "are"
            return f"{counted(count, 'obligatory element')} of ODMAP {verb} still open."
        return "Every obligatory element of ODMAP is filled in."

    def write_product(self, folder: Path) -> None:
        (folder / REPORT.file).write_bytes(self.html)
        (folder / ODMAP.file).write_bytes(self.csv)
        Product(headline=self.headline, notes=self.notes, attachments=[REPORT, ODMAP]).write(folder)


def protocol_for(run: Dossier) -> Protocol:
    return protocol_of(run.objective, sentences_of(run), run.answers)


def make_report(
    run: Dossier, *, show_records: bool = True, sensitive: bool = False, progress: Progress = SILENT
) -> Report:
    summary, answers, said = run.summary, run.answers, sentences_of(run)
    protocol, methods = protocol_of(run.objective, said, answers), methods_text(said)
    csv = protocol.as_csv().encode()
    drawn, pictures = count(), _USUAL_PICTURES + _PICTURES_PER_ANALYSIS * len(run.analyses)
    drawing = progress.part(0, 0.95, "Drawing")
    artist = Artist(lambda: drawing(min(1, next(drawn) / pictures)))
    title = answers.get("o_authorship_1")
    shown = {note for one in run.analyses for note in one.product.notes}
    html = render(
        title=title or summary.species or "Species distribution model",
        subtitle=" · ".join(
            filter(None, [title and summary.species, answers.get("o_authorship_2")])
        ),
        written=datetime.now(UTC).date().isoformat(),
        sensitive=sensitive,
        front=front_of(run, artist),
        fitness=summary.fitness,
        uses=USES,
        verdicts=VERDICTS,
        plain=without_flags,
        warnings=[without_flags(one) for one in summary.warnings if one not in shown],
        reviews=run.reviews,
        maps=maps_part(run, artist, show_records=show_records),
        evidence=evidence_parts(run, artist),
        analyses=[analysis_part(one, artist, show_records=show_records) for one in run.in_order],
        methods=methods,
        data_citations=_data_citations(run),
        references=cited_in(" ".join(methods.values())),
        checksums=checksums(run),
        protocol=protocol,
        odmap_sha256=hashlib.sha256(csv).hexdigest(),
    )
    return Report(html.encode(), csv, protocol, artist.failures)


def _data_citations(run: Dossier) -> dict[str, list[str]]:
    def answer(name: str) -> list[str]:
        return [run.answers[name]] if name in run.answers else []

    cited = {
        "Records": [*run.summary.provenance.citations, *answer("d_bio_4")],
        "Predictors": [*data_credits(run), *answer("d_pred_2")],
    }
    return cited | ({"Scenarios": answer("d_proj_1")} if run.projections else {})
