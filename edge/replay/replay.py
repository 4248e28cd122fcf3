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
from edge.frame import Frame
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
            from edge.pipeline.relay import Relay, Seen
            from edge.replay.outputs import OUTPUTS, Masks
            from edge.replay.recognition import replay_pipeline

        pipeline = replay_pipeline(settings)
        timeline = Timeline(
            list(settings.zones), list(settings.lines), as_json=as_json, rejections=rejections
        )
        # Whatever ends the replay, all that was found until then is kept.
        cleanup.callback(lambda: _print(list(timeline.summary())))
        outputs = [OUTPUTS[option](path, source, pipeline, settings) for option, path in paths.items()]
        for output in outputs:
            cleanup.callback(output.close)
        bar = cleanup.enter_context(_progress_bar(source))
        masks = [output for output in outputs if isinstance(output, Masks)]
        watchers = [output for output in outputs if output not in masks]
        relay, limit = Relay(exact=bool(watchers)), FrameGate(settings.detector.max_fps)

        shown: Frame | None = None

        def tell(seen: list[Seen]) -> None:
            nonlocal shown
            for frame, report in seen:
                _print(timeline.add(report))
                for output in watchers if frame is not shown else ():
                    output.add(frame, report)
                shown = frame

        # Also where the recording breaks off.
        cleanup.callback(lambda: tell(relay.finish(pipeline)))
        gate = FrameGate(settings.detector.max_fps, lambda t: bool(outputs) or pipeline.wants(t))
        for frame in source.frames(None if masks else gate):
            if not masks or limit.admit(frame.t, lambda _: None):
                tell(relay.feed(pipeline, frame))
            for output in masks:
                output.add(frame, output.analyse(frame))
            bar.update(min(int(frame.t), bar.total or int(frame.t)) - bar.n)


def _progress_bar(source: Source) -> "tqdm[NoReturn]":
    known = "{percentage:3.0f}%|{bar}| {n} of {total} s, {remaining} left"
    total = math.ceil(source.duration_s) if source.duration_s else None
    return tqdm(total=total, bar_format=known if total else "{n} s", leave=False, disable=None)


def _print(lines: Sequence[str]) -> None:
    if lines:
        with tqdm.external_write_mode():
            print("\n".join(lines), flush=True)
