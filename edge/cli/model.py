"""`edgewatch model fetch`"""

import os
from pathlib import Path

import click

from edge.cli.options import PATH, instance_option, settings_options
from edge.errors import InputError


@click.group()
def model() -> None:
    """Get the model that tells people from pets and cars."""


@model.command()
@click.argument("file", type=PATH, required=False)
@click.option("--url", metavar="URL", help="Download it from this mirror.")
@instance_option
@settings_options
def fetch(
    file: Path | None, url: str | None, instance: str | None, config: Path | None, overrides: tuple[str, ...]
) -> None:
    """Download YOLOX-Nano from its makers on GitHub, or take it from FILE.

    It is 3.7 MB, under the Apache-2.0 licence. Its digest is checked, and nothing is done if it is there
    already. With sudo it is stored for the service, and without for your own `run` and `analyze`.
    """
    from edge.install import model
    from edge.install.service import command, locate, saved_file, user_file
    from edge.settings.load import load_settings

    if file and url is not None:
        raise InputError("give FILE or --url, not both")
    service = installed = locate(config, instance)[1]
    if not service or not os.geteuid():
        config = saved_file(config, instance)
    elif config or instance:
        raise InputError(f"fetching for the service needs root: run `{command('model fetch', service)}`")
    else:
        service, config = None, user_file() if os.path.lexists(user_file()) else None
    settings = load_settings(config, overrides)

    path = model.intact(settings, service)
    if path == model.destination(settings, service):
        click.echo(f"The model is already at {path}")
    else:
        click.echo(f"Stored the model at {model.fetch(settings, service, path or file or url)}")
        if not service:
            click.echo("An edgewatch that is running takes it at its next start.")
        elif service.running:
            click.echo(f"To use it, run: sudo systemctl restart {service.unit}")
    if installed and not service:
        click.echo(f"That is for this user. For the service, run: {command('model fetch', installed)}")
    if not settings.recognition.enabled:
        click.echo("It is not used while recognition.enabled is false.")
    elif settings.recognition.model:
        click.echo(f"It is not used while recognition.model names {settings.recognition.model}")
