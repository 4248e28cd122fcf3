"""Runs a recording through the pipeline at full speed."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from edge.capture import Source, open_source
from edge.capture.gate import FrameGate
from edge.errors import InputError
from edge.replay.paths import check_paths
from edge.replay.timeline import Timeline
from edge.runtime.footprint import lasting
from edge.settings.schema import Settings


def replay(
    settings: Settings, paths: Mapping[str, Path], config: Path | None, *, as_json: bool, rejections: bool
) -> None:
    """Print the timeline, and write the outputs in `paths`, which are keyed by their option."""
    with open_source(settings.source, replay=True) as source, ExitStack() as cleanup:
        if source.live:
            raise InputError(f"{source.name}: is live; analyze takes a recording, and `run` watches a camera")
        check_paths(paths, [path for path in (source.path, config) if path])
        # These load numba, which a mistyped name should not have to wait for.
        with lasting():
            from edge.pipeline.pipeline import Pipeline
            from edge.replay.outputs import OUTPUTS

        pipeline = Pipeline(settings, every_frame="--masks" in paths)
        timeline = Timeline(list(settings.zones), as_json=as_json, rejections=rejections)
        # Whatever ends the replay, all that was found until then is kept.
        cleanup.callback(lambda: _print(list(timeline.summary())))
        outputs = [OUTPUTS[option](path, source, pipeline, settings) for option, path in paths.items()]
        for output in outputs:
            cleanup.callback(output.close)
        bar = cleanup.enter_context(_progress_bar(source))
        gate = FrameGate(settings.detector.max_fps, lambda t: bool(outputs) or pipeline.wants(t))
        for frame in source.frames(None if "--masks" in paths else gate):
            report = pipeline.process(frame)
            _print(timeline.add(report))
            for output in outputs:
                output.add(frame, report)
            bar.update(min(int(frame.t), bar.total or int(frame.t)) - bar.n)


def _progress_bar(source: Source) -> "tqdm[NoReturn]":
    known = "{percentage:3.0f}%|{bar}| {n} of {total} s, {remaining} left"
    total = math.ceil(source.duration_s) if source.duration_s else None
    return tqdm(total=total, bar_format=known if total else "{n} s", leave=False, disable=None)


def _print(lines: Sequence[str]) -> None:
    if lines:
        with tqdm.external_write_mode():
            print("\n".join(lines), flush=True)
