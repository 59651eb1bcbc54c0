"""The worker that `serve` runs for itself when there is no lab broker."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from rangecast.server.settings import ServerSettings


class EmbeddedWorker:
    def __init__(self, settings: ServerSettings) -> None:
        self._data_dir = settings.data_dir
        self._process: subprocess.Popen[bytes] | None = None

    def keep_running(self) -> None:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "rangecast", "worker", "--until-stdin-closes"],
                env=os.environ | {"RANGECAST_DATA_DIR": str(self._data_dir)},
                stdin=subprocess.PIPE,
                # Ctrl-C reaches the server alone, which then stops the worker in good order.
                start_new_session=True,
            )

    def stop(self) -> None:
        if self._process is None:
            return
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=8)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._process = None
