"""What a result is fit for, experts' reviews of it, and its views in classes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rangecast.cli import options
from rangecast.cli.display import show_table
from rangecast.cli.options import flag, given
from rangecast.errors import InputError

if TYPE_CHECKING:
    from rangecast.workflow.results.summary import Summary

Folder = Annotated[Path, Argument(help="A result folder.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead.")]
_VERDICT = "suitable|caution|unsuitable"


def verdict_lines(summary: "Summary") -> list[str]:
    if summary.fitness is None:
        return ["This result is older than the verdicts on fitness for use. Run it again for them."]
    rows = [
        f"  {one.label:<18}{one.verdict_label:<18}{one.because}" for one in summary.fitness.uses
    ]
    return ["Fit for use, by rules of thumb (`rangecast fitness` gives the reasons):", *rows]


def review_lines(result: Path) -> list[str]:
    from rangecast.workflow.fitness.reviews import read_reviews
    from rangecast.workflow.fitness.verdicts import USES, VERDICTS

    lines = []
    for one in read_reviews(result):
        lines.append(f"Reviewed by {one.reviewer} on {one.reviewed_at:%Y-%m-%d}:")
        lines += [f"  {USES[use]:<18}{VERDICTS[own]}" for use, own in one.verdicts.items()]
        lines += [f"  {line}" for line in (one.comment or "").splitlines()]
    return lines


def fitness(result: Folder, as_json: AsJson = False) -> None:
    """Print what a result is fit for, with every reason and what would improve it."""
    from pydantic_core import to_json

    from rangecast.workflow.fitness.reviews import read_reviews
    from rangecast.workflow.fitness.verdicts import USES, VERDICTS
    from rangecast.workflow.results.documents import read_summary

    summary = read_summary(result)
    if (found := summary.fitness) is None:
        raise InputError(verdict_lines(summary)[0])
    if as_json:
        both = dict(found) | {"reviews": read_reviews(result)}
        print(to_json(both, indent=2, ensure_ascii=True).decode())
        return
    print("Fit for use:", *verdict_lines(summary)[1:], *review_lines(result), sep="\n")
    for one in (one for one in found.findings if one.remedy):
        print(f"\n{one.title}. {one.says}")
        for verdict in ("unsuitable", "caution"):
            if uses := [USES[use].lower() for use, own in one.allows.items() if own == verdict]:
                print(f"  {VERDICTS[verdict]}: {', '.join(uses)}.")
        print(f"  To improve: {one.remedy}")
    print("\nIn its favour:", *(one.says for one in found.findings if not one.remedy), sep="\n  ")
    print("\nWhat scores cannot show:", *found.cannot_show, sep="\n  ")
    print(f"\n{found.basis}")


def review(
    result: Folder,
    by: Annotated[str, flag("NAME", "Who you are.")],
    surveys: Annotated[str | None, flag(_VERDICT, "For guiding surveys.")] = None,
    extent: Annotated[str | None, flag(_VERDICT, "For estimating range.", None, "--range")] = None,
    sites: Annotated[str | None, flag(_VERDICT, "For choosing sites.")] = None,
    forecast: Annotated[str | None, flag(_VERDICT, "For forecasting.")] = None,
    comment: Annotated[str, flag("TEXT", "Your reasons.")] = "",
) -> None:
    """Record your own verdicts on a result, beside the computed ones."""
    from rangecast.sdm.options import validated
    from rangecast.workflow.fitness.reviews import SignedOpinion, add_review

    if not (verdicts := given(surveys=surveys, range=extent, sites=sites, forecast=forecast)):
        raise InputError("A review needs a verdict on at least one use, such as --sites caution.")
    asked = {"reviewer": by, "verdicts": verdicts, "comment": comment}
    add_review(result, validated(SignedOpinion, asked))
    print(*review_lines(result), sep="\n")


def view(
    result: Folder,
    kind: Annotated[
        str, Argument(help="`protect` for protect / don't protect; `grades` for high/medium/low.")
    ] = "grades",
    cuts: Annotated[
        str | None, flag("A,B", "Where each class but the lowest begins: 0 to 1, or a rule.")
    ] = None,
    out: Annotated[Path | None, flag("FILE", "Also write the classes as a GeoTIFF.")] = None,
    masked: Annotated[
        bool, Option("--masked", help="Without the cells outside the area of applicability.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print the km² to protect, or of high, medium and low suitability. Nothing is refitted."""
    from rangecast.workflow.fitness.reviews import REVIEWS
    from rangecast.workflow.results.documents import read_assessment, read_summary
    from rangecast.workflow.results.outputs import OUTPUTS, SUITABILITY
    from rangecast.workflow.results.recutting import write_classes
    from rangecast.workflow.results.views import view_of

    summary = read_summary(result)
    found = view_of(summary, read_assessment(result).thresholds, kind, cuts)
    if masked and not out:
        raise InputError("--masked applies to the map that is written. Name its file (--out).")
    if out:
        if summary.map is None:
            raise InputError("This result has no map. Run it with layers (--layers).")
        options.refuse_overwriting([out], [result / name for name in (*OUTPUTS, REVIEWS)])
        out.parent.mkdir(parents=True, exist_ok=True)
        write_classes(result / SUITABILITY.name, found.cuts, found.key, out, masked=masked)
    if as_json:
        print(found.model_dump_json(indent=2, ensure_ascii=True))
        return

    def percent(share: float | None) -> str | None:
        return None if share is None else f"{share:.1%}"

    rows = [
        {
            "Class": one.label,
            "Value": int(one.value),
            "From": f"{one.start:.3f}",
            "km²": one.km2,
            "Of the area": percent(one.share),
            "Extrapolated": percent(one.extrapolated_share),
            "Held-out presences": percent(one.presences),
        }
        for one in reversed(found.classes)
    ]
    show_table(found.title, f"{found.about} {found.reason}", rows)
