from uuid import UUID

from fastapi import APIRouter

from rangecast.server.access import Access, Action
from rangecast.server.audit import service as audit
from rangecast.server.database import count
from rangecast.server.http.dependencies import EditedRun, ThisSite, ViewedRun
from rangecast.server.http.schemas import Page, Paging, example
from rangecast.server.problems import Refusal, not_found
from rangecast.server.reviews.service import as_review, of_run
from rangecast.server.reviews.tables import StoredReview
from rangecast.server.runs.service import summary_of
from rangecast.server.runs.tables import Run
from rangecast.workflow.fitness.reviews import Opinion, Review

MOST_REVIEWS = 100
router = APIRouter(tags=["Reviews"])


class ReviewCreate(Opinion):
    model_config = example(
        verdicts={"surveys": "suitable", "sites": "unsuitable"}, comment="Soil is missing."
    )


class ReviewRead(Review):
    id: UUID
    can_delete: bool


def _may_delete(row: StoredReview, access: Access) -> bool:
    own = row.created_by == access.caller.user.id
    return access.allows(Action.EDIT if own else Action.MANAGE)


def _read(row: StoredReview, access: Access) -> ReviewRead:
    review = ReviewRead(**dict(as_review(row)), id=row.id, can_delete=_may_delete(row, access))
    if not access.allows(Action.SEE_LOCATIONS):
        review.comment = None
    return review


@router.get("/runs/{run_id}/reviews")
def list_reviews(site: ThisSite, held: ViewedRun, paging: Paging) -> Page[ReviewRead]:
    """Experts' own verdicts, the oldest first. A sensitive project's viewers get no comments."""
    with site.transaction() as db:
        return paging.of(db, of_run(held.row.id), lambda row: _read(row, held.access))


@router.post("/runs/{run_id}/reviews", status_code=201)
def create_review(site: ThisSite, held: EditedRun, body: ReviewCreate) -> ReviewRead:
    """Record your own verdicts on a result. They stand beside the computed ones."""
    run, access = held.row, held.access
    # Refuses a run that has no result.
    summary_of(site, run, access)
    with site.transaction() as db:
        access.confirm(db, Action.EDIT)
        if db.get(Run, run.id) is None:
            raise not_found("item")
        if count(db, of_run(run.id)) >= MOST_REVIEWS:
            raise Refusal(409, f"A result holds at most {MOST_REVIEWS} reviews. Delete some.")
        db.add(row := StoredReview(run_id=run.id, created_by=access.caller.user.id, **dict(body)))
        audit.record(db, access, "review.create", run.name, run.id)
        db.flush()
        return _read(row, access)


@router.delete("/runs/{run_id}/reviews/{review_id}", status_code=204)
def delete_review(site: ThisSite, held: EditedRun, review_id: UUID) -> None:
    """Withdraw your review. The project's owners may delete anyone's."""
    with site.transaction() as db:
        if not (row := db.scalar(of_run(held.row.id).filter_by(id=review_id))):
            raise not_found("review")
        if not _may_delete(row, held.access):
            raise Refusal(403, "Only its author, or an owner of the project, may delete a review.")
        db.delete(row)
        subject = f"{row.author.username}, on {held.row.name}"
        audit.record(db, held.access, "review.delete", subject, held.row.id)
