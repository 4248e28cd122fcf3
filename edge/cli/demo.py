"""`edgewatch demo`"""

from pathlib import Path

import click

from edge.cli.options import assignments, broker_option, settings_options

PRESETS = [
    "web.enabled=true",
    "zones.door.polygon=[[0.07, 0.16], [0.27, 0.16], [0.27, 0.76], [0.07, 0.76]]",
    "zones.sofa.polygon=[[0.39, 0.44], [0.77, 0.44], [0.81, 0.85], [0.35, 0.85]]",
]
HEAD = ["head.driver=simulated", "head.mode=follow", "presets.armchair.view=[60, 5]"]


@click.command()
@broker_option
@settings_options
def demo(broker: str | None, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Watch a simulated room. Needs no camera, broker or configuration, and stores nothing."""
    from edge.service.serve import serve
    from edge.settings.names import default_id

    # An id of its own keeps the demo off the topics of this board's real camera.
    own = assignments({"device.id": f"demo-{default_id()}", "source.url": "simulated", "mqtt.broker": broker})
    given = [*PRESETS, *own, *_head(config, [*own, *overrides]), *overrides]
    serve(config, [*given, *_free_port(config, given)], stores=False)


def _head(config: Path | None, given: list[str]) -> list[str]:
    """The simulated head, wherever it can work, and never the real one that a file may name."""
    from edge.settings.load import load_settings

    none = ["head.driver=none", "head.mode=still"]
    settings = load_settings(config, [*given, *none])
    steerable = settings.source.url == "simulated" and settings.pantilt.enabled
    return HEAD if steerable and "head.driver=none" not in given else none


def _free_port(config: Path | None, given: list[str]) -> list[str]:
    """The demo must start beside the service, or another demo. As a setting, its port is in every link."""
    from edge.settings.load import load_settings

    web = load_settings(config, given).web
    if not web.enabled or "port" in web.model_fields_set:
        return []
    from edge.outputs.web.ports import reserve

    web.required_password()  # An open address without one is refused before anything listens on it.
    return [f"web.port={reserve(web.host, web.port)}"]
