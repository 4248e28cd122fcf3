"""`edgewatch setup`"""

import os
import shlex
import sys
from pathlib import Path
from typing import TextIO

import click

from edge.cli.options import assignments, broker_option, instance_option, settings_options
from edge.errors import InputError

_PASSWORD_FILE = click.File(encoding="utf-8-sig")


@click.command()
@click.option("--name", metavar="NAME", help="What people call this camera.")
@click.option("--source", metavar="SOURCE", help="The camera. By default, the one that is attached.")
@click.option("--find", is_flag=True, help="Search the network for ONVIF cameras.")
@click.option("--profile", metavar="NAME", help="The board profile. By default, the one that fits.")
@broker_option
@click.option("--username", metavar="NAME", help="The login at the broker.")
@click.option("--password-from", type=_PASSWORD_FILE, metavar="FILE", help="Its password; - is stdin.")
@click.option("--page-password-from", type=_PASSWORD_FILE, metavar="FILE", help="Turn on the live page.")
@click.option("--fetch-model/--no-fetch-model", default=None, help="Download the recognition model.")
@instance_option
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, as when there is no terminal.")
@click.option("--no-check", is_flag=True, help="Do not try the camera, the broker and the files.")
@click.option("--no-start", is_flag=True, help="Only write the file.")
@settings_options
def setup(
    name: str | None,
    source: str | None,
    find: bool,
    profile: str | None,
    broker: str | None,
    username: str | None,
    password_from: TextIO | None,
    page_password_from: TextIO | None,
    fetch_model: bool | None,
    instance: str | None,
    yes: bool,
    no_check: bool,
    no_start: bool,
    config: Path | None,
    overrides: tuple[str, ...],
) -> None:
    """Answer a few questions, and start the service.

    It asks for the camera, a name, the broker and the page's password, and tries them. It offers to
    download the recognition model. Run it again to change an answer: the rest of the file stays as it is.
    What --set gives is saved too.
    """
    from edge.install.draft import Draft
    from edge.install.finder import FIND, list_cameras
    from edge.install.recognition import offer_model
    from edge.install.service import USER, command, locate
    from edge.install.wizard import Wizard
    from edge.settings.load import read_layers

    asks = sys.stdin.isatty() and not yes
    if find and source:
        raise InputError("give --find or --source, not both")
    if find and not asks:
        list_cameras()
        click.echo("Nothing is saved yet. Give one to --source, with user:password@ before its host.")
        return
    source = FIND if find else source
    path, service = locate(config, instance)
    if service and os.geteuid():
        raise InputError(f"changing the service needs root: run `{command('setup', service)}`")
    flags = {"device.name": name, "source.url": source, "device.profile": profile, "mqtt.broker": broker}
    flags |= {"mqtt.username": username, "mqtt.password": _first_line(password_from)}
    flags |= {"web.password": _first_line(page_password_from)}
    given = read_layers(None, [*overrides, *assignments(flags)])[-1].tree

    draft = Draft(path)
    Wizard(draft, given, service, asks=asks, tries=not no_check).run()
    draft.save(USER if service else None)
    click.echo(f"Saved {path}")
    fetched = offer_model(draft.settings(), service, wanted=fetch_model, asks=asks)
    if not service:
        click.echo(f"No service reads that file. Start with: edgewatch run --config {shlex.quote(str(path))}")
    elif not no_start:
        service.start()
        click.echo(
            f"Started {service.unit}, as every boot will. Check on it with: {command('doctor', service)}"
        )
    if fetch_model and not fetched:
        raise InputError("--fetch-model: the model could not be fetched; all else is set up")


def _first_line(file: TextIO | None) -> str | None:
    """Passwords are not flags, since every user of the machine can read a command line."""
    try:
        line = file and file.readline(65535).rstrip("\r\n")
    except UnicodeError:
        raise InputError(f"{file and file.name}: is not UTF-8 text") from None
    if file and not line:
        raise InputError(f"{file.name}: has no password on its first line")
    return line or None
