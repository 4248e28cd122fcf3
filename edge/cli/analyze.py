"""`edgewatch analyze`"""

from pathlib import Path

import click

from edge.cli.options import PATH, settings_options


@click.command(short_help="Replay a recording and tell what would have been reported.")
@click.argument("source")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.option("--rejections", is_flag=True, help="With --json, also print what raised no alert.")
@click.option("--fps", metavar="N", help="The frame rate of a folder of frames.  [default: 25]")
@click.option("--masks", type=PATH, metavar="DIR", help="Analyse every frame, and write its mask here.")
@click.option("--poses", type=PATH, metavar="FILE", help="Write where the camera points, as CSV.")
@click.option("--render", type=PATH, metavar="FILE.mp4", help="Write a video with masks, zones and state.")
@click.option("--panorama", type=PATH, metavar="FILE.png", help="Write all the ground seen as one picture.")
@settings_options
def analyze(
    source: str,
    as_json: bool,
    rejections: bool,
    fps: str | None,
    config: Path | None,
    overrides: tuple[str, ...],
    **outputs: Path | None,
) -> None:
    """Replay SOURCE, a video or a folder of frames, and tell what would have been reported.

    The daemon's stored state is neither read nor changed, and nothing is sent to a broker.
    """
    from edge.settings.load import load_settings

    settings = load_settings(config, [*overrides, *([f"source.fps={fps}"] if fps else [])])
    settings = settings.model_copy(update={"source": settings.source.model_copy(update={"url": source})})

    from edge.replay.replay import replay

    paths = {f"--{name}": path for name, path in outputs.items() if path}
    replay(settings, paths, config, as_json=as_json, rejections=rejections)
