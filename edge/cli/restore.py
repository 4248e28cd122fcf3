"""`edgewatch restore`"""

import os
import shlex
from pathlib import Path

import click

from edge.cli.options import PATH, instance_option, settings_options
from edge.errors import InputError


@click.command()
@click.argument("file", type=PATH)
@instance_option
@click.option("--no-start", is_flag=True, help="Only write the files.")
@settings_options
def restore(
    file: Path, instance: str | None, no_start: bool, config: Path | None, overrides: tuple[str, ...]
) -> None:
    """Put back what `backup` saved, and start the service.

    The settings go where `setup` would write them, or to --config, with what --set gives. Whatever this
    replaces is kept in the state directory.
    """
    from edge.backup import archive
    from edge.backup.restore import carry_out, plan
    from edge.install.service import command, locate
    from edge.settings.load import read_layers

    path, service = locate(config, instance)
    path = path.absolute()
    if service:
        if os.geteuid():
            raise InputError(f"changing the service needs root: run `{command('restore FILE', service)}`")
        if service.running:
            raise InputError(f"the service is running: stop it with `sudo systemctl stop {service.unit}`")
        os.environ.setdefault("STATE_DIRECTORY", str(service.state))
    backup = archive.read(file)
    planned = plan(backup, path, read_layers(None, overrides)[-1].tree)
    kept = carry_out(planned, backup, path, service)
    click.echo(f"Restored {planned.settings.device.id}: settings in {path}, state in {planned.folder}")
    if planned.not_followed:
        click.echo(
            f"To have the state in {planned.not_followed!r} as before, restore with --set state.directory."
        )
    if kept:
        click.echo(f"What was there before is in {kept}")
    if not service:
        click.echo(f"Start with: edgewatch run --config {shlex.quote(str(path))}")
    elif not no_start:
        service.start()
        click.echo(f"Started {service.unit}. Check on it with: {command('doctor', service)}")
