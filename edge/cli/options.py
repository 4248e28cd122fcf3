"""Options that several commands share."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from edge.background import UNTRAINED_METHODS
from edge.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)

broker_option = click.option("--broker", metavar="mqtt://HOST:PORT", help="The MQTT broker.")
instance_option = click.option(
    "--instance", metavar="NAME", help="A further camera's service, edgewatch@NAME."
)
methods_option = click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="May be repeated, or be `all`. A learned method is given as NAME=FILE.onnx.",
)


def settings_options(command: Command) -> Command:
    """Add `--config` and `--set`, as the parameters `config` and `overrides`."""
    config = click.option("--config", type=PATH, metavar="FILE", help="Read settings from this TOML file.")
    overrides = click.option(
        "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change one setting. May be repeated."
    )
    return config(overrides(command))


def named_methods(methods: tuple[str, ...]) -> dict[str, dict[str, str]]:
    """The methods that `--method` names, with the option `model` of those that are given a file."""
    named: dict[str, dict[str, str]] = {}
    for text in methods:
        name, _, file = text.partition("=")
        options = {"model": file} if file else {}
        for method in UNTRAINED_METHODS if text == "all" else [name]:
            if named.setdefault(method, options) != options:
                raise InputError(f"--method {method} is given with two models: compare them in separate runs")
    return named


def assignments(values: dict[str, str | None]) -> list[str]:
    """Options as `--set` takes them."""
    return [
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items() if value is not None
    ]
