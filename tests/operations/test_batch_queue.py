"""A batch's place in the queue, with no worker."""

import pytest

from rangecast.server.accounts.tables import User
from rangecast.server.batches.tables import Batch
from rangecast.server.datasets.tables import Dataset
from rangecast.server.jobs import queue
from rangecast.server.jobs.tables import Job
from rangecast.server.problems import Refusal
from rangecast.server.projects.tables import Project
from rangecast.server.runs.submission import require_place_in_queue
from rangecast.server.runs.tables import Run
from rangecast.server.settings import ServerSettings
from rangecast.server.site import Site


def added(db, row):
    db.add(row)
    db.flush()
    return row


def test_a_batch_takes_one_place_and_lets_other_work_go_first(tmp_path):
    settings = {"database_url": None, "broker_url": None, "max_queued_per_user": 2}
    site = Site.open(ServerSettings(data_dir=tmp_path, **settings))
    with site.transaction() as db:
        user, other = (added(db, User(username=name)) for name in ("busy", "other"))
        named = {"project_id": added(db, Project(name="", sensitive=False)).id, "name": ""}
        dataset = added(db, Dataset(**named, options={}, info={}))
        empty = {"spec": {}, "estimate": {}, "request_hash": "", "dataset_id": dataset.id}
        batch = added(db, Batch(**named))
        for _ in range(5):
            job = Job(kind="species", user_id=user.id, long=False, in_batch=True)
            added(db, Run(**named, **empty, batch_id=batch.id, job=job))
        require_place_in_queue(site, db, user)

        added(db, Job(kind="own", user_id=user.id, long=False))
        added(db, Job(kind="another's", user_id=other.id, long=False))
        with pytest.raises(Refusal, match="2 jobs waiting"):
            require_place_in_queue(site, db, user)
        order = [queue.claim_next(db, "worker", 1).kind for _ in range(3)]
    site.engine.dispose()
    assert order == ["own", "another's", "species"]
