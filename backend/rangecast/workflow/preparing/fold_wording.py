"""A validation plan in plain sentences."""

from rangecast.sdm.folds.plan import Plan
from rangecast.sdm.folds.resampling import SITE_BY_SITE, in_folds

_FOLDS_OF = {
    "clusters": "spatial clusters",
    "knndm": "kNNDM folds",
    "environment": "environmental clusters",
    "time": "stretches of time",
    "forward": "stretches of time",
    "random": "stratified random folds",
    "bootstrap": "bootstrap samples",
}
# Distances within this factor of each other are alike.
_ALIKE = 2


def validation(plan: Plan) -> str:
    settings = plan.settings
    size = f"{settings.block_km:,g} km " if settings.block_km else ""
    blocks = f"{size}{'spatial blocks' if settings.shape == 'square' else 'hexagons'}"
    adjoining = "neighbouring " * (settings.assignment == "neighbours")
    others = {
        "blocks": f"folds of {adjoining}{blocks}",
        "group": f"folds by “{settings.group_column}”",
    }
    kind = (_FOLDS_OF | others)[in_folds(settings)]
    buffer = (
        f" No row within {settings.buffer_km:,g} km of a held-out record trained."
        if settings.buffer_km
        else ""
    )
    choosing = "Its tuning and threshold" if plan.tuned else "Its threshold"
    chosen = f"{choosing} came from {plan.fold_count} {kind}."
    retuned = f"The final model was fitted to all the data. {chosen}"
    if settings.scheme in SITE_BY_SITE:
        sites = sum(len(split.refits) for split in plan.tests)
        near = " and its near neighbours" * (settings.scheme == "nndm")
        return (
            f"Each of {sites:,} sites was predicted by a model fitted without it{near}, with "
            f"choices made without it.{buffer} {retuned}"
        )
    if settings.holdout == "nested":
        unseen = "on earlier ones alone" if settings.scheme == "forward" else "without it"
        return (
            f"Each of {len(plan.tests)} outer {kind} was scored by a model that was "
            f"{'tuned, ' * plan.tuned}fitted and given its threshold {unseen}.{buffer} {retuned}"
        )
    how = f"in whole {blocks}" if settings.holdout == "blocks" else "at random"
    present = plan.layout.present
    share = sum(present[split.test].sum() for split in plan.tests) / present.sum() / len(plan.tests)
    kept = f"A part with {share:.0%} of the presences was kept aside {how}"
    if len(plan.tests) > 1:
        return f"{kept}, {len(plan.tests)} times over, each chosen anew.{buffer} {retuned}"
    return f"{kept} and scored once.{buffer} {retuned}"


def distances(test: float, prediction: float, unit: str) -> str:
    said = (
        f"A held-out record is typically {test:,g} {unit} from the nearest training record, and a "
        f"predicted place {prediction:,g} {unit}."
    )
    if prediction > _ALIKE * test:
        return f"{said} Much of the map lies farther out than was tested, and may be worse there."
    if test > _ALIKE * prediction:
        return f"{said} The test is the harder task, so its scores are on the safe side."
    return f"{said} So the test is about as hard as the prediction."
