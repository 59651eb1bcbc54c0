"""Threads and processes whose number never changes an answer."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_TO_END = 5


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Like `map`, with only a few results waiting at a time, which bounds memory."""
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_processes(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Generator[tuple[Item, Result | None], None, None]:
    """Each item with its result as it is finished, or with None if its process died.

    The processes are forked, so they share what has been read, and only results are pickled. One
    that dies is replaced: the standard library's pools would lose or hang on the other items.
    """
    context, waiting = multiprocessing.get_context("fork"), deque(range(len(items)))
    processes: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, int] = {}

    def serve(pipe: Connection) -> None:
        # The parent answers Ctrl-C. An exit, unlike the signal's default, removes scratch folders.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        # Or no pipe would close when the parent is killed.
        for inherited in processes:
            inherited.close()
        with suppress(EOFError, ConnectionError):
            while True:
                pipe.send(work(items[pipe.recv()]))

    def started() -> Connection:
        ours, theirs = context.Pipe()
        processes[ours] = context.Process(target=serve, args=(theirs,))
        processes[ours].start()
        theirs.close()
        return ours

    def give(pipe: Connection) -> None:
        busy[pipe] = waiting.popleft()
        with suppress(ConnectionError):
            pipe.send(busy[pipe])

    def end(pipe: Connection) -> None:
        process = processes.pop(pipe)
        pipe.close()
        if pipe in busy:
            process.terminate()
        process.join(_SECONDS_TO_END)
        process.kill()
        process.join()

    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                give(started())
            pipe = cast(Connection, wait(list(busy))[0])
            item, result = items[busy.pop(pipe)], None
            try:
                result = pipe.recv()
            except (EOFError, ConnectionError):
                end(pipe)
            else:
                give(pipe) if waiting else end(pipe)
            yield item, result
    finally:
        for pipe in list(processes):
            end(pipe)
