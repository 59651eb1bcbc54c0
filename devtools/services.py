"""PostGIS and Redis on free loopback ports, with their data in temporary folders."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psycopg
import redis

Result = TypeVar("Result")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until(
    condition: Callable[[], Result | None], what: str, seconds: float = 120, every: float = 0.05
) -> Result:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(every)
    return result


def postgis_programs() -> Path | None:
    """The folder of a PostgreSQL server that has the PostGIS extension."""
    on_path = [Path(found) for found in [shutil.which("pg_config")] if found]
    for config in [*sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_config")), *on_path]:
        output = subprocess.check_output([config, "--bindir", "--sharedir"], text=True)
        programs, shared = map(Path, output.splitlines())
        if (programs / "initdb").exists() and (shared / "extension/postgis.control").exists():
            return programs
    return None


class _Service:
    def __init__(self) -> None:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="rangecast-service-"))
        self._process: subprocess.Popen[bytes] | None = None

    def _launch(self, command: list[Any], ready: Callable[[], bool], **options: Any) -> None:
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen(command, stdout=quiet, stderr=quiet, **options)
        wait_until(ready, f"{command[0]} to start")

    def _end(self, how: signal.Signals) -> None:
        if self._process:
            self._process.send_signal(how)
            self._process.wait()

    def crash(self) -> None:
        self._end(signal.SIGKILL)

    def remove(self) -> None:
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)


class Redis(_Service):
    """It keeps nothing on disk, so a crash loses every message."""

    def start(self, arguments: tuple[str, ...] = ("--save", "")) -> "Redis":
        command = ["redis-server", *arguments, "--port", str(self.port), "--bind", "127.0.0.1"]
        self._launch(command, self._listens, cwd=self.folder)
        return self

    def _listens(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def url(self, database: int = 0) -> str:
        return f"redis://127.0.0.1:{self.port}/{database}"

    def flush(self) -> None:
        redis.Redis(port=self.port).flushall()


class Postgis(_Service):
    def __init__(self) -> None:
        super().__init__()
        if (programs := postgis_programs()) is None:
            raise FileNotFoundError("PostgreSQL with PostGIS is not installed.")
        self._programs = programs
        # PostgreSQL refuses to run as root.
        self._as: dict[str, Any] = {"cwd": self.folder}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            self._as["user"] = "nobody"
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        initdb: list[Any] = [programs / "initdb", "-D", self.folder / "data", *options]
        subprocess.run(initdb, check=True, capture_output=True, **self._as)

    def start(self) -> "Postgis":
        options = ["-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-N", "300"]
        command = [self._programs / "postgres", "-D", self.folder / "data", *options]
        self._launch(command, self._accepts, **self._as)
        return self

    def crash(self) -> None:
        """Every server process ends at once, with no checkpoint; the next start must recover."""
        self._end(signal.SIGQUIT)

    def _url(self, name: str) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def _accepts(self) -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(self._url("postgres")):
            return True
        return False

    def new_database(self) -> str:
        name = f"rangecast_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)
