"""`edgewatch run`"""

import json
from pathlib import Path

import click

from edge.cli.options import settings_options
from edge.footprint import lasting

broker_option = click.option(
    "--broker", metavar="mqtt://HOST:PORT", help="Publish to this broker. With none, events are printed."
)


def assignments(values: dict[str, str | None]) -> list[str]:
    """Options as `--set` takes them."""
    return [
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items() if value is not None
    ]


@click.command()
@click.option("--source", metavar="SOURCE", help="A camera, stream address, video file or folder of frames.")
@broker_option
@settings_options
def run(source: str | None, broker: str | None, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Watch a camera and report occupancy.

    A file plays once, in real time. SIGHUP reads the configuration again.
    """
    with lasting():
        from edge.service.serve import serve

    serve(config, [*overrides, *assignments({"source.url": source, "mqtt.broker": broker})])
