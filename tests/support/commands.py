"""The commands, run in this process: a fresh interpreter spends seconds on imports."""

import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

from rangecast.cli.main import main


def rangecast(*arguments, status=0, site=None):
    """With `site`, under that deployment's settings."""
    argv, code = ["rangecast", *map(str, arguments)], 0
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        patch.object(sys, "argv", argv),
        patch.dict(os.environ, site.environment() if site else {}, clear=bool(site)),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    done = CompletedProcess(argv, code, *(one.buffer.getvalue().decode() for one in (out, err)))
    assert code == status, done.stderr
    return done


def token_of(site):
    return rangecast("token", site=site).stdout.strip()
