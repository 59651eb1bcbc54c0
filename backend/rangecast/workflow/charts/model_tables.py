"""The leaderboard and the search as tables."""

from rangecast.sdm.listing import Listing, Row
from rangecast.sdm.scores.metrics import FOR_CANDIDATES, METRICS
from rangecast.sdm.scores.scoring import BASELINES
from rangecast.workflow.charts.integration import integration_tables
from rangecast.workflow.charts.quantities import quantity_tables
from rangecast.workflow.fitting.assessment import Score
from rangecast.workflow.results.model_summary import Candidate, Entry, TuningSummary
from rangecast.workflow.results.summary import Summary

_BESIDE_CHANCE = ("auc", "average_precision", "tss", "mcc", "kappa", "f1", "accuracy")


def setting_label(name: str) -> str:
    return name.replace("_", " ").replace(".", ": ").capitalize()


def model_tables(summary: Summary) -> list[Listing]:
    board = summary.model.leaderboard
    return [
        *(quantity_tables(summary.quantity) if summary.quantity else []),
        *(integration_tables(summary.integration) if summary.integration else []),
        *([_leaderboard(board)] if board else []),
        *(_equally_good(search) for search in summary.tuning),
    ]


def beside_chance(scores: list[Score]) -> Listing:
    return Listing(
        id="beside-chance",
        title="Beside chance",
        caption="Held-out scores, and what classifiers that see no predictor are expected to score "
        "on the same rows. A blank is undefined.",
        rows=[
            {"Score": one.label, "Model": one.test}
            | {label: one.baselines.get(name) for name, label in BASELINES.items()}
            for one in scores
            if one.metric in _BESIDE_CHANCE
        ],
    )


def _leaderboard(entries: list[Entry]) -> Listing:
    return Listing(
        id="leaderboard",
        title="Leaderboard",
        caption="On the same held-out records, each at its own threshold. The best member here "
        "is often just the luckiest, so picking it afterwards would flatter its score.",
        rows=[
            {"Model": entry.label}
            | {METRICS[name].label: value for name, value in entry.scores.items()}
            | {"Threshold": entry.threshold}
            for entry in entries
        ],
    )


def candidate_row(candidate: Candidate, metric: str) -> Row:
    row: Row = {
        FOR_CANDIDATES[metric].label: candidate.mean,
        "Standard error": candidate.standard_error,
    }
    settings = {setting_label(name): value for name, value in candidate.parameters.items()}
    return row | settings | {"Threshold": candidate.threshold}


def _equally_good(search: TuningSummary) -> Listing:
    good = [one for one in search.candidates if one.equally_good or one.selected]
    by_aicc = any(one.aicc is not None for one in good)
    return Listing(
        id="equally_good",
        title=f"{search.member}: equally good candidates",
        caption="They met every fold, and came within one standard error of the best.",
        rows=[
            {"Chosen": "yes" if one.selected else "no"}
            | candidate_row(one, search.metric)
            | ({"AICc": one.aicc} if by_aicc else {})
            for one in sorted(good, key=lambda one: not one.selected)
        ],
    )
