"""`edgewatch config`"""

import json
import os
from pathlib import Path

import click

from edge.cli.options import settings_options


@click.command()
@click.option("--changed", is_flag=True, help="Leave out what is at its default.")
@click.option("--json", "as_json", is_flag=True, help="Print nested JSON, as on the topic `config`.")
@settings_options
def config(changed: bool, as_json: bool, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Check the settings, and show each with the layer that it comes from.

    Without --config, this shows the installed service's settings if there is one. Passwords are hidden.
    """
    from edge.install.service import Service
    from edge.settings.catalog import public
    from edge.settings.load import SERVICE_FILE
    from edge.settings.show import as_toml, stored_stack

    config = config or (SERVICE_FILE if os.access(SERVICE_FILE, os.F_OK) else None)
    if service := Service.of(config):
        os.environ.setdefault("STATE_DIRECTORY", str(service.state))
    stack = stored_stack(config, overrides)
    click.echo(json.dumps(public(stack.settings), indent=2) if as_json else as_toml(stack, changed))
