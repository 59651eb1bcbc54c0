"""What `summary.json` and a preview say of an integrated model. None of it is a location."""

import numpy as np
from pydantic import BaseModel, Field

from rangecast.sdm.folds.plan import Plan
from rangecast.workflow.analyses.products import MapFile
from rangecast.workflow.integration.settings import SourceSettings
from rangecast.workflow.integration.sources import Sources
from rangecast.workflow.preparing.study import Study

_POOR_AUC, _WORSE_ERROR = 0.6, 1.5


class SourceAccount(BaseModel):
    settings: SourceSettings = Field(description="As they were worked out.")
    read: int
    used: int
    presences: int
    left_out: dict[str, int] = Field(description="By reason. With `used`, these add up to `read`.")
    by_fold: list[int] = Field(description="Its rows in each held-out part, once those are drawn.")


class Spread(BaseModel):
    mean: float
    sd: float | None
    by_fold: list[float | None] = Field(description="Null where a fold cannot give the score.")


class Compared(BaseModel):
    label: str
    role: str = Field(description="`integrated`, `without` a source, one `alone`, or `pooled`.")
    sources: dict[str, dict[str, Spread]] = Field(
        description="By source: `auc`, `tss`, `accuracy` and, for counts, `rmse` and `mae`."
    )
    composite: dict[str, Spread] = Field(
        description="The same, weighted by rows, with `total_roc` and `total_error`."
    )


class IntegrationSummary(BaseModel):
    sources: list[SourceAccount]
    judged_by: str = Field(description="The rows behind `performance` and `threshold`.")
    scale: str = Field(description="What the maps' values are.")
    models: list[Compared] = Field(description="On the same folds, the integrated one first.")
    maps: list[MapFile] = Field(description="Besides the usual ones.")

    @property
    def warnings(self) -> list[str]:
        """A headline score can hide one source that the model fails."""
        found = {name: own.get("auc") for name, own in self.models[0].sources.items()}
        return [
            f"On the held-out rows of “{name}”, the model does little better than chance (AUC "
            f"{auc.mean:.2f}), so that source does not confirm the map."
            for name, auc in found.items()
            if auc and auc.mean < _POOR_AUC and len(found) > 1
        ] + self._worse_counts()

    def _worse_counts(self) -> list[str]:
        joint = self.models[0].sources
        return [
            f"The held-out counts of “{name}” are predicted worse by the integrated model (RMSE "
            f"{joint[name]['rmse'].mean:.3g}) than by that source alone ({own['rmse'].mean:.3g}), "
            "so do not rely on the expected counts. The sources may differ in scale, as when a "
            "whole route's count is placed at one point."
            for model in self.models
            if model.role == "alone"
            for name, own in model.sources.items()
            if "rmse" in own
            and "rmse" in joint[name]
            and joint[name]["rmse"].mean > _WORSE_ERROR * own["rmse"].mean
        ]


def accounts_of(study: Study, sources: Sources, plan: Plan | None) -> list[SourceAccount]:
    records, accounts = study.records, []
    owner = sources.of(records)
    for at, settings in enumerate(sources.each):
        rows, left_out = np.flatnonzero(owner == at), sources.left_out(records, at)
        accounts.append(
            SourceAccount(
                settings=settings,
                read=len(rows) + sum(left_out.values()),
                used=len(rows),
                presences=int(records.present[rows].sum()),
                left_out=left_out,
                by_fold=[int(np.isin(rows, one.test).sum()) for one in plan.tests] if plan else [],
            )
        )
    return accounts
