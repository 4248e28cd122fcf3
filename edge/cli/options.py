"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)


def settings_options(command: Command) -> Command:
    """Add `--config` and `--set`, as the parameters `config` and `overrides`."""
    config = click.option("--config", type=PATH, metavar="FILE", help="Read settings from this TOML file.")
    overrides = click.option(
        "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change one setting. May be repeated."
    )
    return config(overrides(command))
