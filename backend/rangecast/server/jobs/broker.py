"""Celery. A message only wakes a worker, so losing or repeating one does no harm."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import Celery
from filelock import FileLock
from kombu.exceptions import ChannelError, KombuError
from redis import RedisError

from rangecast.server.settings import ServerSettings

QUEUE = "rangecast"
TASK = "rangecast.work"
_UNREACHABLE = (KombuError, ChannelError, RedisError, OSError)

logger = logging.getLogger(__name__)


class Broker:
    def __init__(self, settings: ServerSettings) -> None:
        self._folder = None if settings.broker_url else settings.data_dir / "broker"
        self._reachable = True
        options: dict[str, Any] = {"socket_connect_timeout": 1, "socket_timeout": 5}
        if self._folder:
            for name in ("in", "out", "control"):
                (self._folder / name).mkdir(parents=True, exist_ok=True)
            options = {
                "data_folder_in": str(self._folder / "in"),
                "data_folder_out": str(self._folder / "out"),
                "control_folder": str(self._folder / "control"),
                "polling_interval": 0.05,
            }
        self.celery = Celery("rangecast", set_as_current=False)
        self.celery.conf.update(
            broker_url=settings.broker_url or "filesystem://localhost",
            broker_transport_options=options,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            task_default_queue=QUEUE,
            task_ignore_result=True,
            worker_enable_remote_control=False,
            # The polling loop acknowledges only every 2 s, and a limit would make jobs wait for it.
            worker_prefetch_multiplier=0 if self._folder else 1,
            # Hands back memory that a large job has left fragmented.
            worker_max_memory_per_child=1_500_000,
        )

    def wake(self, workers: int = 1, *, unless_waiting: bool = False) -> None:
        """Never fails: the job is in the database, and the caretaker wakes workers again."""
        try:
            with self._connection() as connection, self._sending():
                channel = connection.default_channel
                if unless_waiting and channel.queue_declare(QUEUE).message_count:
                    return
                for _ in range(workers):
                    self.celery.send_task(TASK, connection=connection, retry=False)
            self._reachable = True
        except _UNREACHABLE as error:
            if self._reachable:
                logger.warning("The broker cannot be reached, so jobs wait: %s", error)
            self._reachable = False

    def answers(self) -> bool:
        try:
            with self._connection():
                return True
        except _UNREACHABLE:
            return False

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        with self.celery.connection_for_write(transport_options={"max_retries": 0}) as connection:
            yield connection.ensure_connection(max_retries=0)

    @contextmanager
    def _sending(self) -> Iterator[None]:
        if self._folder is None:
            yield
            return
        # Kombu's reader would take a half-written file and stop the worker, so move whole ones.
        with FileLock(self._folder / "sending.lock"):
            for unfinished in (self._folder / "out").iterdir():
                unfinished.unlink()
            yield
            for message in (self._folder / "out").iterdir():
                message.rename(self._folder / "in" / message.name)
