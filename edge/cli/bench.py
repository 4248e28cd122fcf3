"""`edgewatch bench`"""

import json
import os
import platform
import re
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from edge.cli.options import methods_option, named_methods, settings_options
from edge.errors import InputError

_SIZES = ("160x120", "320x240", "640x480", "1280x720", "1920x1080")
_LARGEST_SIDE = 4096


@click.command()
@click.argument("source", required=False)
@methods_option
@click.option("--size", "sizes", multiple=True, metavar="WxH", help="May be repeated.")
@click.option("--frames", type=click.IntRange(4, 100_000), default=100, show_default=True, metavar="N")
@click.option("--narrow", is_flag=True, help="Compile for 128-bit vectors, as a Raspberry Pi has.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@settings_options
def bench(
    source: str | None,
    methods: tuple[str, ...],
    sizes: tuple[str, ...],
    frames: int,
    narrow: bool,
    as_json: bool,
    config: Path | None,
    overrides: tuple[str, ...],
) -> None:
    """Time the background models beside OpenCV's MOG2.

    SOURCE is a video or a folder of frames. Without it, the footage is `source.url` if that is a
    recording, and otherwise the simulated room. By default the core methods and the configured one
    are timed on one core, from 160x120 to 1920x1080.
    """
    if narrow and platform.machine().lower() in ("x86_64", "amd64"):
        # numba reads these when it is first imported. ARM's vectors are this wide already.
        os.environ.update(NUMBA_CPU_NAME="x86-64-v2", NUMBA_CPU_FEATURES="")

    from tqdm import tqdm

    from edge.background import CORE_METHODS, create_model
    from edge.evaluation import speed, tables
    from edge.install.vectors import vector_bytes
    from edge.runtime.redact import shown
    from edge.settings.load import load_settings

    shapes = dict.fromkeys(map(_parse_size, sizes or _SIZES))
    settings = load_settings(config, overrides)
    chosen = settings.detector
    makers = {
        name: partial(create_model, name, **((chosen.options if name == chosen.method else {}) | own))
        for name, own in named_methods(methods or (*CORE_METHODS, chosen.method)).items()
    }
    # Every mistake is found before the long run, not after it.
    for make in makers.values():
        make()
    if source is None:
        # A configured camera is left alone: the daemon may be using it.
        path = os.path.expanduser(settings.source.url)  # noqa: PTH111 (never raises)
        source = path if os.path.isfile(path) or os.path.isdir(path) else "simulated"  # noqa: PTH112, PTH113
    footage = settings.source.model_copy(update={"url": source})

    timings = []
    with tqdm(total=len(shapes) * len(makers), unit=" runs", leave=False, disable=None) as bar:
        for shape in shapes:
            for timing in speed.measure(footage, makers, shape, frames):
                timings.append(timing)
                bar.update(timing.method != speed.PEER)
    lanes, cpu = vector_bytes()
    if as_json:
        about = {"source": shown(source), "cpu": cpu, "vector_bits": 8 * lanes}
        click.echo(json.dumps({**about, "timings": [asdict(timing) for timing in timings]}))
        return
    click.echo(f"{shown(source)}, on one core ({cpu}, {8 * lanes}-bit vectors)")
    click.echo("Median microseconds a frame, and how many times as fast as MOG2\n")
    click.echo(tables.table(speed.as_rows(timings)))


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,5}) *[x\N{MULTIPLICATION SIGN}] *(\d{1,5})", text.strip().lower())
    if not match or not all(16 <= int(side) <= _LARGEST_SIDE for side in match.groups()):
        raise InputError(
            f"--size {text!r}: give a width and a height of 16 to {_LARGEST_SIDE}, as in 640x480"
        )
    return int(match[1]), int(match[2])
