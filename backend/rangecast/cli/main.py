"""The commands, and how their failures reach the user."""

import sys
from typing import Annotated

import typer

from rangecast import __version__
from rangecast.cli import modelling, serving
from rangecast.cli.display import complain
from rangecast.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    serving.serve,
    serving.worker,
    serving.token,
    modelling.inspect,
    modelling.run,
    modelling.predict,
    modelling.example,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Species distribution models: records and layers in, validated maps and km² out."""


def main() -> None:
    try:
        app(prog_name="rangecast")
    except InputError as error:
        complain(str(error))
        sys.exit(2)
    except (PermissionError, FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        complain(f"Cannot use “{error.filename}”: {error.strerror}. Choose another path.")
        sys.exit(2)
