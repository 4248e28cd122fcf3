"""`scripts/scorecard`. It is for developers, and so is no subcommand of `edgewatch`."""

import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click

from edge.capture.simulated.households import FAMILIES
from edge.cli.options import PATH, settings_options
from edge.errors import InputError
from edge.evaluation.scorecard import summary, trial
from edge.replay.paths import check_paths
from edge.settings.load import load_settings


def _seeds(_context: click.Context, _option: click.Parameter, text: str) -> range:
    match = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text)
    if not match or not (seeds := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise click.BadParameter("must be one seed, or the first and the last, as in 0-199")
    return seeds


@click.command()
@click.option("--family", "families", multiple=True, type=click.Choice(list(FAMILIES)), help="[default: all]")
@click.option("--seeds", default="0-29", show_default=True, callback=_seeds, help="One seed, or FIRST-LAST.")
@click.option("--jobs", default=1, type=click.IntRange(1), help="How many processes to use.")
@click.option("--render", type=PATH, metavar="FILE.mp4", help="Write what the pipeline made of one scene.")
@settings_options
def scorecard(
    families: tuple[str, ...],
    seeds: range,
    jobs: int,
    render: Path | None,
    config: Path | None,
    overrides: tuple[str, ...],
) -> None:
    """Score tracking on random simulated households, and list each fault with its seed and time."""
    names = list(dict.fromkeys(families or FAMILIES))
    if render and len(names) * len(seeds) > 1:
        raise click.UsageError("--render takes one scene: give one --family, and one seed as --seeds")
    try:
        check_paths({"--render": render} if render else {}, [config] if config else [])
        run = partial(trial.run, settings=load_settings(config, overrides), video=render)
        with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
            each = pool.map if jobs > 1 else map
            trials = {name: dict(zip(seeds, each(partial(run, name), seeds), strict=True)) for name in names}
    except InputError as error:
        raise click.UsageError(str(error)) from None
    click.echo(summary.as_text(trials))


if __name__ == "__main__":
    scorecard(prog_name="scripts/scorecard")
