"""Writing a benchmark's output between its markers in the docs, with the headline and machine.

`<!-- benchmark NAME -->` and `<!-- end -->` enclose what NAME prints. After `common.part("x")`,
the output goes to `<!-- benchmark NAME x -->`. `docs/benchmarks.json` keeps each benchmark's
comparisons, so that one can be run without the others.
"""

import io
import json
import os
import platform
import re
import shutil
import subprocess
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, TextIO

from benchmarks.headline import draw_chart, headline_table
from benchmarks.targets import Comparison

DOCS = Path(__file__).parents[1] / "docs"
LIBRARIES = ("numpy", "numba", "xgboost", "scikit-learn", "rasterio", "titiler.core")
R_VERSIONS = """
cat(paste("R", getRversion()))
for (name in c("tidymodels", "xgboost", "maxnet", "dbarts", "mgcv"))
  try(cat(",", name, packageDescription(name)$Version), silent = TRUE)
"""


class Transcript(io.StringIO):
    def __init__(self, screen: TextIO) -> None:
        super().__init__()
        self._screen = screen

    def write(self, text: str) -> int:
        print(text, end="", file=self._screen, flush=True)
        return super().write(text)


def publish(name: str, printed: str, compared: list[Comparison], docs: Path = DOCS) -> None:
    first, *rest = re.split(r"^<!-- part (.+) -->$", printed, flags=re.MULTILINE)
    parts = {f"{name} {part}": text for part, text in zip(rest[::2], rest[1::2], strict=True)}
    if first.strip():
        parts[name] = first

    store = docs / "benchmarks.json"
    kept: dict[str, Any] = json.loads(store.read_bytes()) if store.exists() else {}
    kept[name] = {"machine": _machine(), "compared": [asdict(one) for one in compared]}
    store.write_text(json.dumps(kept, indent=1, sort_keys=True) + "\n")
    everything = [Comparison(**one) for entry in kept.values() for one in entry["compared"]]
    if everything:
        draw_chart(everything, docs / "ratios.svg")
        parts["headline"] = (
            f"![Each ratio beside its target](ratios.svg)\n\n{headline_table(everything)}"
        )
    machines: dict[str, list[str]] = {}
    for one, entry in sorted(kept.items()):
        machines.setdefault(entry["machine"], []).append(f"`{one}`")
    parts["machine"] = "\n\n".join(f"{', '.join(ran)}: {on}" for on, ran in machines.items())
    for marker, text in parts.items():
        _replace(docs, marker, text)


def _replace(docs: Path, marker: str, text: str) -> None:
    start = f"<!-- benchmark {marker} -->"
    for page in sorted(docs.rglob("*.md")):
        before, found, rest = page.read_text("utf-8").partition(start)
        if found:
            after = rest[rest.index("<!-- end -->") :]
            page.write_text(f"{before}{start}\n\n{text.strip()}\n\n{after}", "utf-8")
            return
    print(f"No page has {start}, so that part is only printed.")


def _machine() -> str:
    cpus = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpus.read_text()) if cpus.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    hardware = f"{os.cpu_count()} cores of {named[1] if named else platform.machine()}"
    versions = ", ".join(f"{name} {_version(name)}" for name in LIBRARIES)
    text = f"{hardware}, {memory:.0f} GB, {platform.system()}. "
    text += f"Python {platform.python_version()}, {versions}."
    if shutil.which("Rscript"):
        text += f" {subprocess.check_output(['Rscript', '-e', R_VERSIONS], text=True)}."
    return text


def _version(name: str) -> str:
    # XGBoost's distribution has another name on Linux.
    return str(__import__(name).__version__) if name == "xgboost" else version(name)
