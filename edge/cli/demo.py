"""`edgewatch demo`"""

from pathlib import Path

import click

from edge.cli.options import settings_options
from edge.cli.run import assignments, broker_option

PRESETS = [
    "web.enabled=true",
    "zones.door.polygon=[[0.07, 0.16], [0.27, 0.16], [0.27, 0.76], [0.07, 0.76]]",
    "zones.sofa.polygon=[[0.39, 0.44], [0.77, 0.44], [0.81, 0.85], [0.35, 0.85]]",
]


@click.command()
@broker_option
@settings_options
def demo(broker: str | None, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Watch a simulated room. Needs no camera, broker or configuration, and stores nothing."""
    from edge.service.serve import serve
    from edge.settings.names import default_id

    # An id of its own keeps the demo off the topics of this board's real camera.
    own = assignments({"device.id": f"demo-{default_id()}", "source.url": "simulated", "mqtt.broker": broker})
    serve(config, [*PRESETS, *own, *overrides], stores=False)
