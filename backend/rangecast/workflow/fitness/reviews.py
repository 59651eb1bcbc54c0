"""Experts' reviews of a result. They stand beside the computed verdicts and never replace them."""

from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter

from rangecast.workflow.fitness.verdicts import Use, Verdict

REVIEWS = "reviews.json"


class Review(BaseModel):
    reviewer: str
    reviewed_at: datetime
    verdicts: dict[Use, Verdict] = Field(description="For the uses that the reviewer judged.")
    comment: str | None = Field(description="Null where it is withheld, as it may name places.")


def read_reviews(folder: Path) -> list[Review]:
    """Of a result folder, the oldest first."""
    path = folder / REVIEWS
    return TypeAdapter(list[Review]).validate_json(path.read_bytes()) if path.is_file() else []
