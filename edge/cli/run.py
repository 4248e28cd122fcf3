"""`edgewatch run`"""

from pathlib import Path

import click

from edge.cli.options import assignments, broker_option, settings_options
from edge.runtime.footprint import lasting


@click.command()
@click.option("--source", metavar="SOURCE", help="A camera, stream address, video file or folder of frames.")
@broker_option
@settings_options
def run(source: str | None, broker: str | None, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Watch a camera and report occupancy.

    With no broker, events are printed. A file plays once, in real time. SIGHUP reads the configuration again.
    """
    with lasting():
        from edge.service.serve import serve

    serve(config, [*overrides, *assignments({"source.url": source, "mqtt.broker": broker})])
