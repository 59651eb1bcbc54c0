"""`rangecast run`: its flags, and the spec that they make."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rangecast.cli import options, projecting, run_jobs
from rangecast.cli.models import model_changes
from rangecast.cli.options import AREA_HELP, AREAS, CLEANING, MODEL, RECORDS, flag, given, names
from rangecast.errors import InputError
from rangecast.parallel import usable_cores

Text = str | None


def run(
    records: Annotated[
        list[Path],
        Argument(
            help="Tables, GIS files or downloads. One kind is merged, and several integrated."
        ),
    ],
    out: Annotated[Path, flag("DIR", "The result folder.")],
    layers: options.Layers = None,
    spec: Annotated[Path | None, flag("FILE", "Settings; flags win.")] = None,
    objective: Annotated[Text, flag("explain|map|forecast", "What the study is for.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Write what would be used and left out, and fit nothing.")
    ] = False,
    species: options.Species = None,
    species_column: Annotated[Text, flag("C", "`none` pools all rows.", RECORDS)] = None,
    response: options.Response = None,
    response_type: Annotated[
        Text, flag("TYPE", "presence, counts, poisson, continuous, delta or classes.", RECORDS)
    ] = None,
    presence_class: Annotated[Text, flag("NAME", "The class to model.", RECORDS)] = None,
    zeros: Annotated[Text, flag("absence|background|ignore", "What zeros mean.", RECORDS)] = None,
    crs: options.Crs = None,
    x_column: options.XColumn = None,
    y_column: options.YColumn = None,
    date_column: Annotated[Text, flag("C", "The column of dates.", RECORDS)] = None,
    effort_column: Annotated[Text, flag("C", "The column of survey effort.", RECORDS)] = None,
    sheet: options.SheetName = None,
    join: Annotated[
        Text, flag("FILE", "A table of sites, whose columns are added.", RECORDS)
    ] = None,
    join_column: Annotated[Text, flag("C", "The column that both tables have.", RECORDS)] = None,
    drop: Annotated[
        Text, flag("A,B", "Checks whose rows are left out, such as far.", CLEANING)
    ] = None,
    keep: Annotated[
        Text, flag("A,B", "Checks whose rows stay, such as uncertain.", CLEANING)
    ] = None,
    filters: Annotated[
        list[str] | None,
        flag("TEST", "C=A,B or C!=A or C>=N or C<=N. Repeatable.", CLEANING, "--filter"),
    ] = None,
    date_from: Annotated[
        Text, flag("DATE", "Such as 1990 or 1990-06-30.", CLEANING, "--from")
    ] = None,
    date_to: Annotated[Text, flag("DATE", "To the end of it.", CLEANING, "--to")] = None,
    exclude_rows: Annotated[Text, flag("N,M", "Rows to leave out.", CLEANING)] = None,
    area: Annotated[Text, flag("AREA", f"Where to train. {AREA_HELP}", AREAS)] = None,
    map_area: Annotated[Text, flag("AREA", "Where to map: the same, or training.", AREAS)] = None,
    mask: options.Mask = None,
    aggregate: options.Aggregate = None,
    matching: Annotated[
        Text,
        flag("HOW", "To layers in time: instantaneous, contemporaneous, climatological.", AREAS),
    ] = None,
    time: Annotated[
        Text, flag("DATE", "The time to map, such as 2015-06 or 20000BP.", AREAS)
    ] = None,
    zones: Annotated[Path | None, flag("FILE", "Polygons to count the km² in.", AREAS)] = None,
    zone_column: Annotated[Text, flag("C", "The column that names them.", AREAS)] = None,
    thin_km: Annotated[
        float | None, flag("KM", "The least distance between records.", AREAS)
    ] = None,
    thin_days: Annotated[
        float | None, flag("DAYS", "Unless they are this far apart.", AREAS)
    ] = None,
    background: Annotated[Text, flag("FILE", "Your own background points.", AREAS)] = None,
    target_group: Annotated[
        Text, flag("FILE", "Records of similar species, or `others`.", AREAS)
    ] = None,
    bias: Annotated[Path | None, flag("FILE", "A layer of survey effort.", AREAS)] = None,
    preset: Annotated[Text, flag("auto|brt", "The kind of model.", MODEL)] = None,
    learner: Annotated[
        list[str] | None,
        flag("A,B", "Such as maxent. Several make an ensemble. See `learners`.", MODEL),
    ] = None,
    settings_of_learner: Annotated[
        list[str] | None,
        flag("NAME=VALUE", "Of the learner; 1..5 or a,b is searched. Repeatable.", MODEL, "--set"),
    ] = None,
    formula: Annotated[Text, flag("FORMULA", "A GLM, such as 'a + I(a^2) + a:b'.", MODEL)] = None,
    blend: Annotated[
        Text, flag("mean|median|weighted|committee|stacked", "Of an ensemble.", MODEL)
    ] = None,
    other_species: Annotated[
        Text, flag("auto|all|none", "Those that the automatic model learns from.", MODEL)
    ] = None,
    spatial: Annotated[
        Text, flag("autocovariate|field", "A term for errors that are alike nearby.", MODEL)
    ] = None,
    coordinates: Annotated[
        bool | None,
        Option(help="Whether the automatic model may use them.", rich_help_panel=MODEL),
    ] = None,
    integrate: Annotated[
        bool | None,
        Option(
            help="One likelihood over the files. By default if their kinds differ.",
            rich_help_panel=MODEL,
        ),
    ] = None,
    field: Annotated[
        bool | None, Option(help="An integrated model's spatial field.", rich_help_panel=MODEL)
    ] = None,
    effects: Annotated[Text, flag("linear|smooth", "Of an integrated model.", MODEL)] = None,
    recipe: Annotated[Text, flag("A,B", "Steps, such as scale,pca,smote.", MODEL)] = None,
    select: Annotated[
        Text, flag("vif|select07|information_gain|forward|backward", "Predictors.", MODEL)
    ] = None,
    force: Annotated[Text, flag("A,B", "Predictors that selection must keep.", MODEL)] = None,
    search: Annotated[
        Text, flag("race|anova|space_filling|grid|bayes", "Tune the learner.", MODEL)
    ] = None,
    candidates: Annotated[int | None, flag("N", "How many a search tries.", MODEL)] = None,
    rivals: Annotated[
        int | None, flag("N", "Map where so many equally good ones disagree.", MODEL)
    ] = None,
    predictors: Annotated[
        Text, flag("A,B", "Layers, or columns when there are no layers.", MODEL)
    ] = None,
    categorical: Annotated[
        Text, flag("A,B", "All the predictors whose numbers are classes.", MODEL)
    ] = None,
    holdout: Annotated[
        Text, flag("auto|blocks|random|nested", "What is kept for the score.", MODEL)
    ] = None,
    scheme: Annotated[
        Text, flag("NAME", "Of folds: blocks, knndm, group, time, random and more.", MODEL)
    ] = None,
    group_column: Annotated[Text, flag("C", "Folds by this column.", MODEL)] = None,
    block_km: Annotated[float | None, flag("KM", "The size of blocks.", MODEL)] = None,
    buffer_km: Annotated[float | None, flag("KM", "Between training and test.", MODEL)] = None,
    folds_of: Annotated[
        Path | None, flag("RESULT", "Use the same folds as this result.", MODEL)
    ] = None,
    null_models: Annotated[
        int | None, flag("N", "Test against so many, such as 99.", MODEL)
    ] = None,
    threshold: Annotated[
        Text, flag("RULE[:VALUE]", "Such as mcc, sensitivity:0.95 or 0.4.", MODEL)
    ] = None,
    scenario: projecting.Scenarios = None,
    hold: projecting.Hold = None,
    hold_missing: projecting.HoldMissing = False,
    dispersal: projecting.Dispersal = None,
    trust_units: options.TrustUnits = False,
    truth: Annotated[Path | None, flag("FILE", "A simulated species' true map.", MODEL)] = None,
    seed: Annotated[int | None, flag("N", "The same seed gives the same map.", MODEL)] = None,
    threads: options.Threads = None,
) -> None:
    """Fit and test a model, and map it."""
    from rangecast.intake.formats.layer_files import SUFFIXES
    from rangecast.workflow.results.outputs import SPEC
    from rangecast.workflow.spec import Spec, read_spec

    if stray := [path for path in records if path.suffix.lower() in SUFFIXES]:
        raise InputError(
            f"“{stray[0].name}” is a layer, not records. Put --layers before each layer, or give "
            "their folder."
        )
    base = read_spec(spec) if spec else Spec()
    effort, true_map = (options.one_layer(path) if path else None for path in (bias, truth))
    if folds_of:
        other = read_spec(folds_of / SPEC.name)
        base = base.model_copy(update={"validation": other.validation, "seed": other.seed})
    actions = dict.fromkeys(names(keep) or [], "keep") | dict.fromkeys(names(drop) or [], "drop")
    learners = names(",".join(learner)) if learner else None
    settings = base.changed(
        model_changes(base, preset, learners, settings_of_learner or [], formula, blend)
        | given(
            auto=given(other_species=other_species, coordinates=coordinates),
            spatial=given(term=spatial),
            integration=given(integrate=integrate, field=field, effects=effects),
            recipe=names(recipe),
            selection=given(method=select, forced=names(force)),
            tuning=given(search=search, candidates=candidates, rivals=rivals),
            seed=seed,
            question=given(objective=objective),
            records=given(
                species=species,
                species_column=species_column,
                response=response,
                response_type=response_type,
                presence_class=presence_class,
                crs=crs,
                x_column=x_column,
                y_column=y_column,
                date_column=date_column,
                effort_column=effort_column,
                zeros=zeros,
                sheet=sheet,
                truth_layer=true_map.name if true_map else None,
                also=[str(path) for path in records[1:]] or None,
                join=join,
                join_column=join_column,
            ),
            cleaning=given(
                checks=base.cleaning.checks | actions,
                filters=[options.filter_of(text) for text in filters or []] or None,
                date_from=date_from,
                date_to=date_to,
                exclude_rows=names(exclude_rows),
            ),
            area=given(training=options.area(area), map=options.area(map_area)),
            layers=given(mask=mask, aggregate=aggregate),
            time=given(matching=matching, mapped=time),
            sampling=given(thin=thin_km and "distance", thin_km=thin_km, thin_days=thin_days)
            | options.background(background, target_group, effort.name if effort else None),
            predictors=given(use=names(predictors), categorical=names(categorical)),
            validation=given(
                holdout=holdout,
                scheme=scheme or (group_column and "group"),
                group_column=group_column,
                block_km=block_km,
                buffer_km=buffer_km,
                null_models=null_models,
            ),
            threshold=options.threshold(threshold) if threshold else None,
        )
    )
    if not scenario and (hold or hold_missing or dispersal):
        raise InputError("--hold and --dispersal are for scenarios. Add one (--scenario).")
    if zone_column and not zones:
        raise InputError("--zone-column names a column of the zones. Add them (--zones).")
    run_jobs.start(
        settings,
        out,
        records=records,
        layers=layers or [],
        beside={path: one for path, one in ((bias, effort), (truth, true_map)) if path and one},
        scenarios=scenario or [],
        projection=projecting.projection_from(hold, hold_missing, dispersal, None, trust_units),
        zones=zones,
        zone_column=zone_column,
        threads=threads or usable_cores(),
        fitting=not dry_run,
    )
