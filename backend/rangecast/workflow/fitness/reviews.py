"""Experts' reviews of a result. They stand beside the computed verdicts and never replace them."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError

from rangecast.errors import InputError
from rangecast.workflow.fitness.verdicts import Use, Verdict
from rangecast.workflow.results.documents import read_summary

REVIEWS = "reviews.json"
Comment = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, max_length=5000, pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f]*$"
    ),
]


class Opinion(BaseModel):
    model_config = ConfigDict(extra="forbid")
    verdicts: dict[Use, Verdict] = Field(
        min_length=1, description="For the uses that the reviewer judges."
    )
    comment: Comment = ""


class SignedOpinion(Opinion):
    reviewer: Annotated[
        str,
        StringConstraints(
            strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$"
        ),
    ]


class Review(BaseModel):
    reviewer: str
    reviewed_at: datetime
    verdicts: dict[Use, Verdict] = Field(description="For the uses that the reviewer judged.")
    comment: str | None = Field(description="Null where it is withheld, as it may name places.")


class _Filed(Review):
    result: str
    """Which result was reviewed: a later run may replace it in the same folder."""


_FILE = TypeAdapter(list[_Filed])


def read_reviews(folder: Path) -> list[Review]:
    """Of the result that is now in this folder, the oldest first."""
    if not (filed := _filed(folder)):
        return []
    current = _identity(folder)
    return [Review(**one.model_dump(exclude={"result"})) for one in filed if one.result == current]


def add_review(folder: Path, opinion: SignedOpinion) -> None:
    now = datetime.now(UTC).replace(microsecond=0)
    review = _Filed(**dict(opinion), reviewed_at=now, result=_identity(folder))
    text = _FILE.dump_json([*_filed(folder), review], indent=2)
    with TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:
        (draft := Path(scratch, REVIEWS)).write_bytes(text)
        draft.replace(folder / REVIEWS)


def _filed(folder: Path) -> list[_Filed]:
    path = folder / REVIEWS
    try:
        return _FILE.validate_json(path.read_bytes()) if path.exists() else []
    except (OSError, ValidationError):
        raise InputError(f"“{path}” cannot be read as reviews. Mend it, or move it.") from None


def _identity(folder: Path) -> str:
    """The same for a run that is repeated exactly."""
    summary = read_summary(folder)
    facts = (summary.validation.fingerprint, summary.performance.auc, summary.threshold)
    return hashlib.sha256(repr((*facts, summary.range_km2)).encode()).hexdigest()[:16]
