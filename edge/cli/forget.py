"""`edgewatch forget`"""

from pathlib import Path

import click

from edge.cli.options import assignments, broker_option, instance_option, settings_options
from edge.errors import InputError


@click.command()
@click.argument("device_id", required=False)
@broker_option
@instance_option
@settings_options
def forget(
    device_id: str | None,
    broker: str | None,
    instance: str | None,
    config: Path | None,
    overrides: tuple[str, ...],
) -> None:
    """Remove a device from the broker and Home Assistant.

    Without DEVICE_ID it is this one. Without --broker or --config, the broker is the one that `setup` saved.
    """
    from edge.install.service import saved_file
    from edge.outputs.mqtt.forget import forget_device
    from edge.settings.load import load_settings

    given = [*overrides, *assignments({"device.id": device_id, "mqtt.broker": broker})]
    settings = load_settings(config, given)
    # The saved login is not for whichever broker the command line names.
    if instance is not None or not settings.mqtt.broker:
        settings = load_settings(saved_file(config, instance), given)
    if not settings.mqtt.broker:
        raise InputError("mqtt.broker: name the broker, with --broker or in the configuration")
    count = forget_device(settings.mqtt, settings.device.id)
    if not count:
        raise InputError(f"the broker holds nothing of a device called {settings.device.id}")
    click.echo(f"Removed {settings.device.id}: {count} retained messages")
