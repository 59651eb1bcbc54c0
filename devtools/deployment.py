"""A Rangecast installation, run through the same commands that an administrator uses."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from devtools.services import free_port, wait_until

RANGECAST = (sys.executable, "-m", "rangecast")


class Deployment:
    def __init__(self, folder: Path, **settings: object) -> None:
        self.folder, self.data_dir, self.port = folder, folder / "data", free_port()
        folder.mkdir(parents=True, exist_ok=True)
        self.settings = {"data_dir": self.data_dir, "port": self.port, "offline": True, **settings}
        self.url = f"http://127.0.0.1:{self.port}"
        self.api: subprocess.Popen[bytes] | None = None
        self.workers: list[subprocess.Popen[bytes]] = []
        self._processes: list[subprocess.Popen[bytes]] = []

    def environment(self, **overrides: object) -> dict[str, str]:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("RANGECAST_")}
        settings = self.settings | overrides
        return inherited | {f"RANGECAST_{k.upper()}": str(v) for k, v in settings.items()}

    def launch(self, *command: str, **overrides: object) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                command,
                env=self.environment(**overrides),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process

    def start(self) -> "Deployment":
        if "broker_url" in self.settings:
            self.start_worker()
        self.start_api()
        return self

    def start_api(self, *command: str) -> None:
        self.api = api = self.launch(*(command or (*RANGECAST, "serve")))

        def answers() -> bool:
            if api.poll() is not None:
                raise RuntimeError(f"The server stopped:\n{self.log}")
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/healthz").is_success
            return False

        wait_until(answers, "the server to start", every=0.2)

    def start_worker(self, **overrides: object) -> subprocess.Popen[bytes]:
        self.workers.append(self.launch(*RANGECAST, "worker", **overrides))
        return self.workers[-1]

    def run(self, *arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [*RANGECAST, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment(), input=stdin, capture_output=True, text=True
        )

    def token(self) -> str:
        return self.run("token").stdout.strip()

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    @property
    def sign_in_link(self) -> str:
        return str(re.findall(r"http\S+#\S+", self.log)[-1])

    @staticmethod
    def kill(process: subprocess.Popen[bytes]) -> None:
        """With no warning, as a power cut would."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self) -> None:
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(15)
            self.kill(process)
        self._processes.clear()
