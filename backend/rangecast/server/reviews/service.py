"""A run's reviews."""

from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.orm import Session

from rangecast.server.reviews.tables import StoredReview
from rangecast.workflow.fitness.reviews import Review


def of_run(run_id: UUID) -> sa.Select[StoredReview]:
    oldest_first = StoredReview.created_at, StoredReview.id
    return sa.select(StoredReview).filter_by(run_id=run_id).order_by(*oldest_first)


def as_review(row: StoredReview) -> Review:
    return Review(
        reviewer=row.author.username,
        reviewed_at=row.created_at,
        verdicts=row.verdicts,
        comment=row.comment,
    )


def reviews_of(db: Session, run_id: UUID) -> list[Review]:
    """With their comments, which may name places."""
    return [as_review(row) for row in db.scalars(of_run(run_id))]


def for_outsiders(db: Session, run_id: UUID) -> list[Review]:
    """Whoever holds a link learns the verdicts, but no account's name and no comment."""
    reviews = reviews_of(db, run_id)
    names = list(dict.fromkeys(one.reviewer for one in reviews))
    for one in reviews:
        one.reviewer, one.comment = f"Reviewer {names.index(one.reviewer) + 1}", None
    return reviews
