"""`edgewatch train`"""

import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

import click

from edge.background import LEARNED_METHODS
from edge.cli.options import PATH, settings_options
from edge.errors import InputError

_EXTRA = ("torch", "onnx", "huggingface_hub", "safetensors")


@click.command(short_help="Teach a network your scene.")
@click.argument("path", type=PATH)
@click.option("--method", type=click.Choice(LEARNED_METHODS), required=True)
@click.option("--out", type=PATH, required=True, metavar="FILE.onnx", help="Where to write the network.")
@click.option("--steps", type=click.IntRange(1, 10**7), metavar="N", help="Train for longer, or less long.")
@click.option(
    "--frames",
    type=click.IntRange(1),
    default=6000,
    show_default=True,
    metavar="N",
    help="Read no more of a plain recording.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, metavar="N")
@settings_options
def train(
    path: Path,
    method: str,
    out: Path,
    steps: int | None,
    frames: int,
    seed: int,
    config: Path | None,
    overrides: tuple[str, ...],
) -> None:
    """Train a learned method, and write its network for `detector.options.model`.

    PATH is a sequence that holds input/ and groundtruth/, or for bsuv-net a folder of several.
    convnet also takes a plain recording, and then learns from edgewatch's own masks of it.
    fgsegnet fetches its pretrained encoder from Hugging Face, once.
    """
    from edge.replay.paths import check_paths, writing
    from edge.settings.load import load_settings

    settings = load_settings(config, overrides)
    check_paths({"--out": out}, [path])
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise InputError(f"training needs {', '.join(missing)}: install edgewatch's `train` extra")

    from edge.training.examples import gather

    scenes = gather(path, method, settings, seed, frames)

    from edge.training import loop

    network = loop.train(method, scenes, steps, seed)
    with writing(out):
        _save(out.resolve(), network)
    click.echo(f"Wrote {out}: {method}, trained on {sum(map(len, scenes))} frames")


def _save(path: Path, network: bytes) -> None:
    """A daemon may depend on the file that is there, so it is replaced in one step and stays readable."""
    from edge.runtime.store import write_atomically

    os.umask(umask := os.umask(0o077))

    def write(file: BinaryIO) -> None:
        file.write(network)
        os.fchmod(file.fileno(), path.stat().st_mode & 0o777 if path.exists() else 0o666 & ~umask)
        if path.exists():
            with suppress(PermissionError):
                os.fchown(file.fileno(), path.stat().st_uid, path.stat().st_gid)

    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, write)
