"""`fitness` in `summary.json`. It holds no location and nothing that a user wrote."""

from typing import Literal

from pydantic import BaseModel, Field

Use = Literal["surveys", "range", "sites", "forecast"]
Verdict = Literal["suitable", "caution", "unsuitable"]

USES: dict[Use, str] = {
    "surveys": "Guiding surveys",
    "range": "Estimating range",
    "sites": "Choosing sites",
    "forecast": "Forecasting",
}
# From the best to the worst.
VERDICTS: dict[Verdict, str] = {
    "suitable": "Suitable",
    "caution": "Use with caution",
    "unsuitable": "Not suitable",
}


class Finding(BaseModel):
    """One piece of evidence, and what it allows."""

    rule: str
    title: str
    value: float | None = Field(description="Null where the run could not measure it.")
    says: str = Field(description="What was found, in plain words.")
    remedy: str | None = Field(description="What would improve it; null if it limits no use.")
    allows: dict[Use, Verdict] = Field(description="For each use that it bears on.")


class UseVerdict(BaseModel):
    use: Use
    label: str
    verdict: Verdict = Field(description="The worst that any finding allows.")
    verdict_label: str
    because: str = Field(description="What decided it, in a few words.")


class Fitness(BaseModel):
    uses: list[UseVerdict]
    findings: list[Finding]
    cannot_show: list[str] = Field(description="What no score can tell.")
    basis: str = Field(description="What kind of judgement this is.")

    def verdict(self, use: Use) -> Verdict:
        return next(one.verdict for one in self.uses if one.use == use)

    def against(self, use: Use) -> list[Finding]:
        """The findings that limit a use, the gravest first."""
        return [
            one
            for verdict in ("unsuitable", "caution")
            for one in self.findings
            if one.allows.get(use) == verdict
        ]
