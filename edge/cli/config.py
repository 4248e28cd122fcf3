"""`edgewatch config`"""

import json
import os
from pathlib import Path

import click

from edge.cli.options import instance_option, settings_options


@click.command()
@click.option("--changed", is_flag=True, help="Leave out what is at its default.")
@click.option("--json", "as_json", is_flag=True, help="Print nested JSON, as on the topic `config`.")
@instance_option
@settings_options
def config(
    changed: bool, as_json: bool, instance: str | None, config: Path | None, overrides: tuple[str, ...]
) -> None:
    """Check the settings, and show where each comes from.

    Without --config, this reads what `setup` wrote. Passwords are hidden.
    """
    from edge.cli.show import as_toml, stored_stack
    from edge.install.service import Service, saved_file
    from edge.settings.catalog import public

    config = saved_file(config, instance)
    if service := Service.of(config):
        os.environ.setdefault("STATE_DIRECTORY", str(service.state))
    stack = stored_stack(config, overrides)
    click.echo(json.dumps(public(stack.settings), indent=2) if as_json else as_toml(stack, changed))
