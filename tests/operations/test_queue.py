"""The rules of the queue and of clearing up, on both databases, with no worker."""

import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from multiprocessing import get_context

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from rangecast.errors import InputError
from rangecast.server.accounts.tables import User
from rangecast.server.database import Base, now
from rangecast.server.jobs import queue
from rangecast.server.jobs.caretaker import Caretaker
from rangecast.server.jobs.tables import Job
from rangecast.server.migrations.runner import migrate
from rangecast.server.projects.tables import Project
from rangecast.server.settings import ServerSettings
from rangecast.server.site import Site
from rangecast.server.storage import Trash


@pytest.fixture(params=["sqlite", "postgis"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgis").new_database() if request.param == "postgis" else None
    return ServerSettings(data_dir=tmp_path, database_url=url, broker_url=None)


@pytest.fixture
def site(settings):
    with closing(Site.open(settings)) as opened:
        yield opened


def enqueue(site, name, count, long=False):
    with site.transaction() as db:
        db.add(user := User(username=name))
        db.flush()
        db.add_all(Job(kind=name, user_id=user.id, long=long) for _ in range(count))


def claim(site, worker="one", long_slots=1):
    with site.transaction() as db:
        return queue.claim_next(db, worker, long_slots)


def finish(site, job):
    with site.transaction() as db:
        return queue.finish(db, job, "succeeded")


def test_migrations_started_at_once_build_the_declared_schema(settings, tmp_path):
    # PostgreSQL's own lock must do, as hosts may not share file locks.
    apart = [{"data_dir": tmp_path / str(n)} if settings.database_url else {} for n in range(3)]
    with ProcessPoolExecutor(3, mp_context=get_context("spawn")) as pool:
        list(pool.map(_migrate, [settings.model_copy(update=change) for change in apart]))
    with closing(Site(settings)) as site, site.engine.connect() as connection:
        ours = {"include_name": lambda name, kind, _: name != "spatial_ref_sys"}
        assert (
            compare_metadata(MigrationContext.configure(connection, opts=ours), Base.metadata) == []
        )
        if settings.database_url:
            index = "SELECT indexdef FROM pg_indexes WHERE indexname = 'ix_layers_footprint'"
            assert "USING gist" in connection.exec_driver_sql(index).scalar()


def test_a_newer_releases_database_is_refused(site):
    with site.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer Rangecast"):
        migrate(site.engine, site.settings.data_dir)


def _migrate(settings):
    Site.open(settings).close()


def test_one_users_200_jobs_do_not_starve_anothers(site):
    enqueue(site, "batch", 200)
    assert finish(site, claim(site))
    enqueue(site, "single", 2)
    order = []
    for _ in range(5):
        order.append((job := claim(site)).kind)
        finish(site, job)
    assert order == ["single", "batch", "single", "batch", "batch"]


def test_long_jobs_leave_each_worker_a_slot(site):
    enqueue(site, "long", 5, long=True)
    assert claim(site).kind == "long"
    assert claim(site) is None
    assert claim(site, "two").kind == "long"
    enqueue(site, "short", 1)
    assert claim(site).kind == "short"


def test_rival_workers_never_get_the_same_job(site):
    enqueue(site, "batch", 30)
    with ThreadPoolExecutor(6) as pool:
        jobs = [job for job in pool.map(lambda n: claim(site, str(n)), range(40)) if job]
    assert len(jobs) == len({job.id for job in jobs}) == 30


def test_only_the_latest_attempt_can_finish_and_only_once(site):
    enqueue(site, "job", 1)
    first = claim(site)
    with site.transaction() as db:
        queue.take_back(db, first, max_attempts=3)
    second = claim(site, "two")
    assert [finish(site, job) for job in (first, second, second)] == [False, True, False]


def test_deleted_projects_are_erased_after_30_days(site):
    with site.transaction() as db:
        db.add_all(Project(name=str(d), deleted_at=now() - timedelta(days=d)) for d in (29, 31))
    Caretaker(site).expire()
    with site.transaction() as db:
        assert db.scalars(sa.select(Project.name)).all() == ["29"]


def test_only_what_is_known_to_be_rubbish_is_removed(site):
    storage, caretaker = site.storage, Caretaker(site)
    for name in ("job-lost", "request-old", "request-busy", "uncommitted"):
        (storage.scratch_root / name).mkdir()
    os.utime(storage.scratch_root / "request-old", (0, 0))
    staged = storage.store / storage.stage(storage.scratch_root / "uncommitted").folder.hex
    # As after a start with the wrong database: no row knows this folder.
    (unknown := storage.store / ("a" * 32)).mkdir()
    caretaker.remove_scratch()
    caretaker.empty_trash()
    assert [path.name for path in storage.scratch_root.iterdir()] == ["request-busy"]
    assert staged.exists()

    with site.transaction() as db:
        db.execute(sa.update(Trash).values(due_at=now()))
    with storage.removal_lock():
        caretaker.empty_trash()
        assert staged.exists(), "a backup holds this lock"
    caretaker.empty_trash()
    assert list(storage.store.iterdir()) == [unknown]
