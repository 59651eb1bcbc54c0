"""Commands for whoever looks after a server."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rangecast.cli.display import progress_bar
from rangecast.cli.serving import DataDir, open_site
from rangecast.errors import InputError, counted

users = typer.Typer(no_args_is_help=True, help="Manage accounts.")
layers = typer.Typer(no_args_is_help=True, help="Manage the lab's library of layers.")
Username = Annotated[str, Argument(metavar="NAME")]


@users.command("add-admin")
def add_admin(name: Username, data_dir: DataDir = None) -> None:
    """Make an administrator. The password is asked for, or read from standard input."""
    from rangecast.server.access import COMMAND_LINE
    from rangecast.server.accounts import passwords, service

    site = open_site(data_dir)
    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    hashed = passwords.hash_password(password)
    with site.transaction() as db:
        user = service.create_admin(db, COMMAND_LINE, name, hashed)
    print(f"{user.username} can now sign in at {site.settings.base_url}")


@users.command()
def invite(
    note: Annotated[str, Argument(help="Whom it is for.")], data_dir: DataDir = None
) -> None:
    """Print a link with which one person can make an account within seven days."""
    from rangecast.server.access import COMMAND_LINE
    from rangecast.server.accounts import credentials, service

    site = open_site(data_dir)
    with site.transaction() as db:
        if (admin := service.first_admin(db)) is None:
            raise InputError("There is no administrator yet. Run `rangecast users add-admin NAME`.")
        issued = service.invite(db, COMMAND_LINE, admin, note)
    print(credentials.link(site.settings.base_url, *issued))


@users.command()
def reset(name: Username, data_dir: DataDir = None) -> None:
    """End a user's password, sessions and tokens, and print a link to choose a new password."""
    from rangecast.server.access import COMMAND_LINE
    from rangecast.server.accounts import credentials, service

    site = open_site(data_dir)
    with site.transaction() as db:
        issued = service.begin_reset(db, COMMAND_LINE, service.find_user(db, name))
    print(credentials.link(site.settings.base_url, *issued))


@users.command("set")
def set_user(
    name: Username,
    disabled: Annotated[bool | None, Option("--disabled/--enabled")] = None,
    admin: Annotated[bool | None, Option("--admin/--no-admin")] = None,
    quota_gb: Annotated[float | None, Option(min=0.001, max=1e6)] = None,
    data_dir: DataDir = None,
) -> None:
    """Disable or enable an account, make it an administrator's, or set its quota."""
    from rangecast.server.access import COMMAND_LINE
    from rangecast.server.accounts import service

    asked = {"disabled": disabled, "is_admin": admin, "quota_gb": quota_gb}
    if not (changes := {key: value for key, value in asked.items() if value is not None}):
        raise InputError("Say what to change: --disabled, --enabled, --admin or --quota-gb.")
    with open_site(data_dir).transaction() as db:
        service.update_user(db, COMMAND_LINE, service.find_user(db, name), **changes)


@users.command()
def transfer(
    giver: Annotated[str, Argument(metavar="FROM")],
    taker: Annotated[str, Argument(metavar="TO")],
    data_dir: DataDir = None,
) -> None:
    """Give every project that one user owns to another."""
    from rangecast.server.access import COMMAND_LINE
    from rangecast.server.accounts.service import find_user
    from rangecast.server.projects.service import transfer_projects

    with open_site(data_dir).transaction() as db:
        moved = transfer_projects(
            db, COMMAND_LINE.caller, find_user(db, giver), find_user(db, taker)
        )
    print(f"Transferred {counted(len(moved), 'project')}.")


@users.command("list")
def list_users(data_dir: DataDir = None) -> None:
    """List the accounts, with what each stores."""
    import sqlalchemy as sa

    from rangecast.server.accounts import quotas
    from rangecast.server.accounts.tables import User

    site = open_site(data_dir)
    with site.transaction() as db:
        used = quotas.usage(db)
        for user in db.scalars(sa.select(User).order_by(User.username)):
            standing = "disabled" if user.disabled else "administrator" if user.is_admin else "user"
            room = f"{used[user.id] / 1e9:.2f} of {quotas.quota_bytes(site, user) / 1e9:g} GB"
            print(user.username, standing, room, sep="\t")


@layers.command("add")
def add_to_library(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Rasters, or folders of them.")],
    data_dir: DataDir = None,
) -> None:
    """Copy layers from this machine's disk into the library, for every project to use."""
    from rangecast.intake.formats.layer_files import layer_files
    from rangecast.server.access import COMMAND_LINE
    from rangecast.server.layers.service import add_layers

    site, files = open_site(data_dir), layer_files(paths)
    with progress_bar() as progress:
        for done, file in enumerate(files):
            progress.part(0, 1, file.name)(done / len(files))
            for layer in add_layers(site, COMMAND_LINE, file, file.name):
                print(layer.id, layer.name, layer.info["kind"], sep="\t")


@layers.command("list")
def list_library(data_dir: DataDir = None) -> None:
    """List the library's layers."""
    from rangecast.server.layers.service import layers_of

    with open_site(data_dir).transaction() as db:
        for layer in db.scalars(layers_of(None)):
            print(layer.id, layer.name, layer.info["kind"], sep="\t")


def backup(
    file: Annotated[Path, Argument(help="The tar file to write.")], data_dir: DataDir = None
) -> None:
    """Write the database and all stored files to one file. The server may keep running."""
    from rangecast.server.backups import back_up, contents

    back_up(site := open_site(data_dir), file)
    held = ", ".join(counted(number, noun) for noun, number in contents(site).items())
    print(f"Backed up {held} from {site.settings.described} to {file}")


def restore(
    file: Annotated[Path, Argument(help="What `backup` wrote.")], data_dir: DataDir = None
) -> None:
    """Fill an empty installation from a backup, on SQLite or PostGIS whichever it came from."""
    from rangecast.server import backups

    manifest = backups.restore(open_site(data_dir), file)
    print(f"Restored the state of {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
