"""Commands that propose survey sites, and learn from what was found there."""

import shutil
from itertools import count as counting
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rangecast.cli import options
from rangecast.cli.display import progress_bar, show_product
from rangecast.cli.explaining import Folder, OwnLayers
from rangecast.cli.options import flag, given
from rangecast.errors import InputError
from rangecast.parallel import usable_cores

if TYPE_CHECKING:
    from rangecast.workflow.results.result import Result
    from rangecast.workflow.spec import Spec

Km = float | None


def survey_sites(
    result: Folder,
    goal: Annotated[
        str | None, flag("find|improve", "Find the species, or improve the model.")
    ] = None,
    count: Annotated[int | None, flag("N", "How many. By default 20.")] = None,
    spacing_km: Annotated[Km, flag("KM", "Between sites. By default it suits the area.")] = None,
    away_km: Annotated[Km, flag("KM", "From places already surveyed.")] = None,
    access: Annotated[
        list[Path] | None,
        flag("FILE", "Where a crew can go: polygons, lines, points, or layers. Repeatable."),
    ] = None,
    access_km: Annotated[Km, flag("KM", "How far it can go from those shapes.")] = None,
    access_rule: Annotated[
        str | None, flag("RULE", 'Of those layers, such as "slope < 20". By default, not 0.')
    ] = None,
    avoid_extrapolation: Annotated[
        bool, Option("--avoid-extrapolation", help="Stay in the area of applicability.")
    ] = False,
    out: Annotated[Path | None, flag("DIR", "By default RESULT/survey_sites.")] = None,
    layers: OwnLayers = None,
    threads: options.Threads = None,
) -> None:
    """Propose sites for a crew to visit, as GPX, KML and a sheet to fill in."""
    from rangecast.cli.origins import present_stack
    from rangecast.intake.formats.layer_files import holds_layers, open_layers
    from rangecast.intake.formats.table_files import read_table
    from rangecast.sdm.options import validated
    from rangecast.workflow.analyses.publishing import replacing
    from rangecast.workflow.fieldwork.access import access_of
    from rangecast.workflow.fieldwork.candidates import map_stack
    from rangecast.workflow.fieldwork.proposing import propose, require_proposable
    from rangecast.workflow.fieldwork.settings import SITES, SurveySites
    from rangecast.workflow.fieldwork.sheets import refuse_losing_results
    from rangecast.workflow.results.result import Result

    if missing := [path for path in access or [] if not path.exists()]:
        raise InputError(f"There is no file “{missing[0]}”. Check the path (--access).")
    rasters = [path for path in access or [] if path.is_dir() or holds_layers(path)]
    if len(shapes := [path for path in access or [] if path not in rasters]) > 1:
        raise InputError("Only one file of shapes can say where a crew can go. Merge them.")
    masks = open_layers(rasters)
    if bool(masks) != bool(access_rule) and len(masks) != 1:
        raise InputError("Give one layer (--access), or layers and a rule (--access-rule).")
    document = given(
        goal=goal,
        count=count,
        spacing_km=spacing_km,
        away_km=away_km,
        access_km=access_km,
        access_rule=access_rule or (f'"{masks[0].name}"' if masks else None),
        avoid_extrapolation=avoid_extrapolation,
    )
    asked, opened, target = validated(SurveySites, document), Result(result), out or result / SITES
    require_proposable(asked, opened)
    refuse_losing_results(target)
    table, grid = read_table(shapes[0]) if shapes else None, map_stack(result).grid
    reach = access_of(table, asked.access_km, asked.access_rule, masks, grid)
    with replacing(target) as draft, progress_bar() as progress:
        product = propose(
            asked,
            opened,
            reach,
            lambda: present_stack(result, layers),
            draft,
            threads=threads or usable_cores(),
            progress=progress,
        )
    show_product(product)
    print(f"\n{product.attachments[0].description}\nThe sites are in {target}")


def survey_results(
    result: Folder,
    file: Annotated[Path, Argument(help="The field sheet, filled in.")],
    out: Annotated[Path | None, flag("DIR", "For the refitted model. By default RESULT-2.")] = None,
    refit: Annotated[bool, Option(help="Without it, the model is only scored.")] = True,
    integrate: Annotated[
        bool, Option("--integrate", help="Refit as an integrated model, whatever it was.")
    ] = False,
    response: Annotated[str | None, flag("C", "The column that says what was found.")] = None,
    crs: options.Crs = None,
    sheet: options.SheetName = None,
    records: Annotated[Path | None, flag("FILE", "The run's, if they have moved.")] = None,
    layers: OwnLayers = None,
    threads: options.Threads = None,
) -> None:
    """Score a model on a survey's results, refit it with them, and show what changed."""
    from rangecast.intake.formats.table_files import read_table
    from rangecast.sdm.options import validated
    from rangecast.workflow.analyses.publishing import files_of, replacing
    from rangecast.workflow.fieldwork.learning import report_survey
    from rangecast.workflow.fieldwork.refitting import refit_spec
    from rangecast.workflow.fieldwork.settings import RESULTS, SCORES, SheetOptions
    from rangecast.workflow.fieldwork.sheets import read_survey
    from rangecast.workflow.projection.scenario_maps import CHANGE
    from rangecast.workflow.results.outputs import OUTPUTS
    from rangecast.workflow.results.result import Result

    document = given(response=response, crs=crs, sheet=sheet, refit=refit, integrate=integrate)
    asked, old, threads = (
        validated(SheetOptions, document),
        Result(result),
        threads or usable_cores(),
    )
    survey = read_survey(read_table(file, sheet=sheet), asked, old)
    new, target = None, out or result / RESULTS
    if spec := refit_spec(old, survey, asked):
        own = result.resolve()
        names = (own.with_name(f"{own.name}-{number}") for number in counting(2))
        out = out or next(path for path in names if not path.exists())
        if out.resolve() == own:
            raise InputError("The old result is kept, to compare with. Choose another --out.")
        new, target = Result(out), out / RESULTS
        options.refuse_overwriting((out / name for name in OUTPUTS), [file, records])
    elif out is None and (target / CHANGE).is_file():
        # This result is itself a refit, whose comparison cannot be made again.
        target = result / SCORES
    options.refuse_overwriting(files_of(target), [file])
    if spec and new:
        survey.notes += _refit(old, spec, new.folder, records, layers, threads)
    with replacing(target) as draft, progress_bar() as progress:
        product = report_survey(survey, asked, old, new, draft, threads=threads, progress=progress)
    show_product(product)
    print(f"\nThe comparison is in {target}" if new else f"\nThe scores are in {target}")


def _refit(
    old: "Result",
    spec: "Spec",
    out: Path,
    records: Path | None,
    layers: list[Path] | None,
    threads: int,
) -> list[str]:
    from rangecast.cli import run_jobs
    from rangecast.cli.origins import UNPACKED, Origins, present_stack, study_again

    # Otherwise other layers would pass for an effect of the survey.
    present_stack(old.folder, layers)
    inputs = study_again(old, records, layers).inputs
    origins = Origins(folder=Path.cwd(), records=records or Path(), layers=[])
    if earlier := Origins.found_in(old.folder):
        origins.layers = [earlier.folder / path for path in earlier.layers]
        if earlier.bundled or not records:
            origins = earlier.model_copy(update={"scenarios": []})
    if origins.bundled:
        if (out / UNPACKED).exists():
            raise InputError(f"“{out / UNPACKED}” is in the way. Choose another folder (--out).")
        shutil.copytree(old.folder / UNPACKED, out / UNPACKED)
    origins.layers = [path.resolve() for path in layers] if layers else origins.layers
    run_jobs.run_one(origins, None, inputs, spec, out, threads)
    print()
    if old.summary.provenance.sha256["records"].startswith(inputs.records.about.sha256):
        return []
    return ["The file of records has changed since the old run, so not all is due to the survey."]
