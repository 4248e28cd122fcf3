"""`edgewatch evaluate`"""

import json
from pathlib import Path

import click

from edge.cli.options import PATH, methods_option, settings_options


@click.command()
@click.argument("folder", type=PATH)
@methods_option
@click.option("--raw", is_flag=True, help="Score the bare model with a 5x5 median, as papers do.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@click.option("--plot", "chart", type=PATH, metavar="FILE.png", help="Draw accuracy against speed.")
@settings_options
def evaluate(
    folder: Path,
    methods: tuple[str, ...],
    raw: bool,
    as_json: bool,
    chart: Path | None,
    config: Path | None,
    overrides: tuple[str, ...],
) -> None:
    """Score masks with CDnet's measures. FOLDER is a sequence, a category or a whole tree.

    A sequence holds input/ and groundtruth/, and may hold temporalROI.txt and ROI.bmp.
    Several methods are ranked.
    """
    from tqdm import tqdm

    from edge.background import METHODS, create_model
    from edge.evaluation import accuracy, plot, tables
    from edge.evaluation.dataset import find_sequences
    from edge.replay.paths import check_paths, writing
    from edge.settings.load import load_settings

    names = METHODS if "all" in methods else dict.fromkeys(methods)
    choices = [[f"detector.method={name}"] for name in names] or [[]]
    candidates = [load_settings(config, [*overrides, *choice]) for choice in choices]
    # Every mistake is found before the long run, not after it.
    for settings in candidates:
        create_model(settings.detector.method, **settings.detector.options)
    sequences = find_sequences(folder)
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
