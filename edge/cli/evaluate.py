"""`edgewatch evaluate`"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.options import PATH, assignments, methods_option, named_methods, settings_options
from edge.errors import InputError

if TYPE_CHECKING:
    from edge.evaluation.dataset import LabelledSequence
    from edge.settings.schema import Settings


@click.command(short_help="Score occupancy or masks against your labels.")
@click.argument("path", type=PATH)
@methods_option
@click.option("--raw", is_flag=True, help="Score the bare model with a 5x5 median, as papers do.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@click.option("--plot", "chart", type=PATH, metavar="FILE.png", help="Draw accuracy against speed.")
@settings_options
def evaluate(
    path: Path,
    methods: tuple[str, ...],
    raw: bool,
    as_json: bool,
    chart: Path | None,
    config: Path | None,
    overrides: tuple[str, ...],
) -> None:
    """Score occupancy on labelled videos, or masks on CDnet's sequences.

    PATH is a video or a folder of them. Beside hall.mp4, hall.txt says who was there:

    \b
      0:00-0:12 nobody
      0:12-1:30 people
      1:30-end  2 people in sofa

    Or PATH is a sequence, a category or a whole tree. A sequence holds input/ and groundtruth/,
    and may hold temporalROI.txt and ROI.bmp. Several methods are ranked.
    """
    from edge.evaluation.dataset import find_sequences

    runs = [
        [*overrides, f"detector.method={name}", *assignments({"detector.options.model": own.get("model")})]
        for name, own in named_methods(methods).items()
    ] or [list(overrides)]
    if sequences := find_sequences(path):
        _score_masks(path, sequences, config, runs, raw=raw, as_json=as_json, chart=chart)
        return
    from edge.evaluation.recordings import find_videos

    videos = find_videos(path)
    if raw or chart:
        raise InputError(
            f"{'--raw' if raw else '--plot'} is for sequences with masks, not for labelled videos"
        )
    _score_occupancy(videos, config, runs, as_json=as_json)


def _score_occupancy(
    videos: list[Path], config: Path | None, runs: list[list[str]], *, as_json: bool
) -> None:
    from tqdm import tqdm

    from edge.evaluation import occupancy_tables as tables
    from edge.evaluation.recordings import LabelledRecording

    candidates = [[LabelledRecording(video, config, run) for video in videos] for run in runs]
    _check_methods(recording.settings for recordings in candidates for recording in recordings)
    with tqdm(unit=" frames", leave=False, disable=None) as bar:
        scores = [{each: each.score(bar.update) for each in recordings} for recordings in candidates]
    click.echo(json.dumps(tables.as_json(scores)) if as_json else tables.as_text(scores))


def _check_methods(candidates: Iterable["Settings"]) -> None:
    """Every mistake is found before the long run, not after it."""
    from edge.background import create_model

    for settings in candidates:
        create_model(settings.detector.method, **settings.detector.options)


def _score_masks(
    folder: Path,
    sequences: list["LabelledSequence"],
    config: Path | None,
    runs: list[list[str]],
    *,
    raw: bool,
    as_json: bool,
    chart: Path | None,
) -> None:
    from tqdm import tqdm

    from edge.evaluation import accuracy, plot, tables
    from edge.replay.paths import check_paths, writing
    from edge.settings.load import load_settings

    candidates = [load_settings(config, run) for run in runs]
    _check_methods(candidates)
    if chart:
        plot.require_matplotlib()
        check_paths(
            {"--plot": chart}, [s.folder / part for s in sequences for part in ("input", "groundtruth")]
        )

    results = []
    frames = len(candidates) * sum(sequence.length for sequence in sequences)
    with tqdm(total=frames, unit=" frames", leave=False, disable=None) as bar:
        for settings in candidates:
            bar.set_description(settings.detector.method)
            results.append(accuracy.evaluate(sequences, settings, raw=raw, on_frame=bar.update))
    click.echo(json.dumps(tables.as_json(results, raw=raw)) if as_json else tables.as_text(results))
    if chart:
        points = {
            result.method: (result.ms_per_frame, result.overall["f_measure"] or 0) for result in results
        }
        figure = plot.chart(points, f"{folder.absolute().name}: {'bare models' if raw else 'whole pipeline'}")
        with writing(chart):
            chart.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(chart)
