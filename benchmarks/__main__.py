"""Run benchmarks, and write what they print into the docs: `python -m benchmarks [NAME...]`."""

import argparse
import importlib
import subprocess
import sys
from contextlib import redirect_stdout

from benchmarks import pages, targets

GROUPS = {
    "speed": (
        "trees",
        "shapley",
        "maxent",
        "bart",
        "applicability",
        "folds",
        "tiles",
        "tuning",
        "startup",
        "clicks",
        "integrated",
        "scale",
        "sizing",
        "batch",
        "records",
        "lists",
        "waits",
    ),
    "load": ("intake", "browsers", "atlas"),
    "studies": ("accuracy", "nceas", "honesty", "fitness", "zones", "fieldwork", "recovery"),
}


def _run(name: str, *, write: bool) -> None:
    print(f"\n## {name}\n", flush=True)
    with redirect_stdout(pages.Transcript(sys.stdout)) as printed:
        importlib.import_module(f"benchmarks.{name}").main()
    if write and name not in GROUPS["studies"]:
        pages.publish(name, printed.getvalue(), targets.compared)
    if wrong := [f"{one.target}, {one.case}" for one in targets.compared if not one.agrees]:
        sys.exit(f"The results disagree with the peer's: {'; '.join(wrong)}.")


def main() -> None:
    known = [*GROUPS, *(name for group in GROUPS.values() for name in group)]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=["speed"], help=", ".join(known))
    parser.add_argument("--print", action="store_true", help="leave the docs as they are")
    asked = parser.parse_args()
    if unknown := set(asked.names) - set(known):
        parser.error(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(known)}.")
    names = [name for one in asked.names for name in GROUPS.get(one, [one])]
    if len(names) == 1:
        _run(names[0], write=not asked.print)
        return
    # A process each, as a child's peak memory starts at its parent's.
    command = [sys.executable, "-m", "benchmarks", *["--print"] * asked.print]
    if failed := [name for name in names if subprocess.run([*command, name]).returncode]:
        sys.exit(f"These failed: {', '.join(failed)}.")


main()
