"""`edgewatch forget`"""

from pathlib import Path

import click

from edge.cli.options import settings_options
from edge.cli.run import assignments
from edge.errors import InputError


@click.command()
@click.argument("device_id", required=False)
@click.option("--broker", metavar="mqtt://HOST:PORT", help="The broker, unless the configuration names it.")
@settings_options
def forget(
    device_id: str | None, broker: str | None, config: Path | None, overrides: tuple[str, ...]
) -> None:
    """Remove a retired device from the broker and from Home Assistant. By default, this one."""
    from edge.mqtt.forget import forget_device
    from edge.settings.load import load_settings

    settings = load_settings(
        config, [*overrides, *assignments({"device.id": device_id, "mqtt.broker": broker})]
    )
    if not settings.mqtt.broker:
        raise InputError("mqtt.broker: name the broker, with --broker or in the configuration")
    count = forget_device(settings.mqtt, settings.device.id)
    if not count:
        raise InputError(f"the broker holds nothing of a device called {settings.device.id}")
    click.echo(f"Removed {settings.device.id}: {count} retained messages")
