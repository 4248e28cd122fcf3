"""`edgewatch container`"""

import os
from pathlib import Path

import click

from edge.cli.options import PATH, assignments


@click.command()
@click.argument("volume", type=PATH, default="/data")
@click.option("--password-file", envvar="EDGEWATCH_PASSWORD_FILE", metavar="FILE", help="Opens the page.")
@click.option("--url", envvar="EDGEWATCH_URL", metavar="URL", help="The page's address, as `web.url`.")
@click.option("--host", default="0.0.0.0", metavar="ADDRESS", help="The address to listen on.")
@click.option("--port", envvar="EDGEWATCH_PORT", default="8470", metavar="PORT", help="The page's port.")
@click.option("--supervisor", default="http://172.30.32.2", metavar="URL", help="An add-on's Supervisor.")
@click.option("--model-url", metavar="URL", help="Where an add-on fetches the model from.")
def container(
    volume: Path,
    password_file: str | None,
    url: str | None,
    host: str,
    port: str,
    supervisor: str,
    model_url: str | None,
) -> None:
    """Run every camera of a folder, behind one page.

    Each NAME.toml in VOLUME is a camera. In a Home Assistant add-on, they are written from its options.
    """
    from edge.container.serve import Supervisor, serve
    from edge.settings.load import load_settings

    # The cameras have no need of it.
    token = os.environ.pop("SUPERVISOR_TOKEN", "")
    os.environ.pop("HASSIO_TOKEN", "")
    # With no way in, only the health check listens.
    given = {"web.host": host if token or password_file else "127.0.0.1", "web.url": url or None}
    given["web.password_file"] = password_file
    page = load_settings(None, [*assignments(given), f"web.port={port}"]).web
    serve(volume.absolute(), page, Supervisor(supervisor, token, model_url) if token else None)
