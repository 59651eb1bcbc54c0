"""Run the named benchmarks, or all: `python -m benchmarks [NAME...]`."""

import importlib
import sys

NAMES = (
    "tuning",
    "accuracy",
    "trees",
    "shapley",
    "clicks",
    "maxent",
    "bart",
    "integrated",
    "applicability",
    "scale",
    "intake",
    "browsers",
    "folds",
    "honesty",
    "nceas",
    "fitness",
    "zones",
    "batch",
    "fieldwork",
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(NAMES)}.")
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n", flush=True)
    importlib.import_module(f"benchmarks.{name}").main()
