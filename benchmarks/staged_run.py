"""A run in a process of its own, timed stage by stage and set beside its estimate."""

import json
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.common import Cost, measure
from rangecast.intake.formats.layer_files import open_layers
from rangecast.intake.formats.table_files import read_table
from rangecast.progress import Progress
from rangecast.workflow.pipeline import run_study
from rangecast.workflow.preparing.estimate import Estimate, estimate_run
from rangecast.workflow.preparing.preparation import prepare_study
from rangecast.workflow.preparing.study import Inputs
from rangecast.workflow.spec import Spec
from rangecast.workflow.warming import is_first_use, warm_up

SAMPLING, MAPPING = "Preparing the sample", "Mapping"


@dataclass(frozen=True)
class Staged:
    process: Cost
    seconds: dict[str, float]
    cpu_seconds: dict[str, float]
    estimate: Estimate
    result_bytes: int


def staged_run(
    records: Path, layers: Path | None, out: Path, threads: int, /, **spec: Any
) -> Staged:
    """As a server's worker runs it: with the kernels loaded, and without the report."""
    if is_first_use():
        measure(sys.executable, "-m", "rangecast.workflow.warming")
    arguments = records, layers or "", out, threads, json.dumps(spec)
    cost = measure(sys.executable, "-m", __name__, *arguments)
    wall, cpu, estimate = json.loads(out.with_suffix(".json").read_text())
    stored = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
    return Staged(cost, wall, cpu, Estimate(**estimate), stored)


def _run(records: str, layers: str, out: str, threads: str, spec: str) -> None:
    warm_up(1)
    wall, cpu = defaultdict[str, float](float), defaultdict[str, float](float)
    stage, since, cpu_since = "Reading", time.perf_counter(), time.process_time()

    def enter(following: str, _: float) -> None:
        nonlocal stage, since, cpu_since
        now, cpu_now = time.perf_counter(), time.process_time()
        wall[stage] += now - since
        cpu[stage] += cpu_now - cpu_since
        stage, since, cpu_since = following, now, cpu_now

    inputs = Inputs(read_table(Path(records)), open_layers([Path(layers)] if layers else []))
    study = prepare_study(inputs, Spec(**json.loads(spec)), threads=int(threads))
    run_study(study, Path(out), threads=int(threads), progress=Progress(enter))
    enter("", 1)
    estimate = estimate_run(study, int(threads)).model_dump()
    Path(out).with_suffix(".json").write_text(json.dumps([wall, cpu, estimate]))


if __name__ == "__main__":
    _run(*sys.argv[1:])
