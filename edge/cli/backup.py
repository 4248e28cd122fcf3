"""`edgewatch backup`"""

import os
from pathlib import Path

import click

from edge.cli.options import PATH, instance_option, settings_options
from edge.errors import InputError


@click.command()
@click.argument("file", type=PATH)
@instance_option
@settings_options
def backup(file: Path, instance: str | None, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Save settings, areas and the home view, for `restore`.

    FILE holds passwords and pictures of the home, so only its owner can read it. The daemon may be running.
    """
    from edge.backup import archive
    from edge.backup.contents import gather
    from edge.install.service import Service, saved_file
    from edge.runtime.store import write_atomically
    from edge.settings.load import read_layers

    config = saved_file(config, instance)
    if service := Service.of(config):
        os.environ.setdefault("STATE_DIRECTORY", str(service.state))
    contents = gather(config, read_layers(config, overrides)[-1].tree)
    try:
        if os.path.lexists(file) and not (
            file.is_file() and (archive.is_backup(file) or not file.stat().st_size)
        ):
            raise InputError(f"{file}: is there already, and is no backup; choose another name")
        write_atomically(file, lambda opened: archive.write(opened, contents))
    except OSError as error:
        raise InputError(f"{file}: cannot be written: {error.strerror}") from None
    click.echo(
        f"Saved {contents.device} in {file}. It holds passwords and pictures of the home: keep it private."
    )
    if not contents.state:
        click.echo("Warning: no state was found, so it holds only the settings.", err=True)
    if file.stat().st_mode & 0o077:
        click.echo("Warning: this disk keeps no permissions, so others can read it.", err=True)
