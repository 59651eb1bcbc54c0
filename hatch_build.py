"""Builds the app into the wheel, so that an installed Rangecast needs no Node."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


# Its number of type parameters differs between Hatchling's releases.
class FrontendHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # In a checkout, `make frontend` builds it.
        if version == "editable":
            return
        if (npm := shutil.which("npm")) is None:
            raise RuntimeError("Building Rangecast needs Node.js 20.19 or later, with npm.")
        frontend = Path(self.root, "frontend")
        lock, installed = (
            frontend / "package-lock.json",
            frontend / "node_modules/.package-lock.json",
        )
        if not installed.exists() or installed.stat().st_mtime < lock.stat().st_mtime:
            subprocess.run([npm, "ci", "--include=dev"], cwd=frontend, check=True)
        subprocess.run([npm, "run", "build"], cwd=frontend, check=True)
