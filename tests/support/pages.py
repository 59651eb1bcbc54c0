"""Taking programs from the docs, or from the app, and running them."""

import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
_RUNNERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}


def blocks_of(page, language):
    return re.findall(rf"```{language}\n(.+?)```", page.read_text("utf-8"), re.DOTALL)


def run_program(language, text, folder, variables):
    """What it prints."""
    variables = dict(variables)
    variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
    done = subprocess.run(
        [*_RUNNERS[language], text], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout
