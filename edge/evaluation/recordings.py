"""Scores occupancy on videos that have a label file beside them: NAME.mp4, NAME.txt and perhaps NAME.toml."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from edge.capture import Source, open_source
from edge.capture.gate import FrameGate
from edge.errors import InputError
from edge.evaluation.labels import read_labels
from edge.evaluation.spans import Tally, score
from edge.frame import Frame
from edge.occupancy.events import Event, Report
from edge.pipeline.pipeline import Pipeline
from edge.replay.recognition import replay_pipeline
from edge.settings.load import load_settings
from edge.settings.schema import Settings

log = logging.getLogger(__name__)

_VIDEOS = {".mp4", ".m4v", ".mkv", ".mov", ".avi", ".webm", ".ts", ".mts", ".mpg", ".mpeg", ".wmv", ".h264"}


class LabelledRecording:
    """Making one finds the mistakes in its labels and settings, without playing it."""

    def __init__(self, video: Path, config: Path | None, overrides: Sequence[str]) -> None:
        self.video, own = video, video.with_suffix(".toml")
        self.config = own if own.exists() else config
        self.settings = load_settings(self.config, overrides)
        with self._open() as source:
            read_labels(_labels_of(video), self.settings.zones, source.duration_s or math.inf)

    def score(self, on_frame: Callable[[], object]) -> dict[str, Tally]:
        """By zone: `all`, and then each that the labels name."""
        settings, end = self.settings, 0.0
        events: list[Event] = []
        with self._open() as source:
            for frame, report in watch(source, replay_pipeline(settings), settings):
                events += report.events
                end = frame.t + 1 / (source.fps or math.inf)
                on_frame()
        # Only now is its length sure.
        spans = read_labels(_labels_of(self.video), settings.zones, end)
        rules = {name: zone.rules(settings.occupancy) for name, zone in settings.zones.items()}
        return {
            name: score(name, spans, events, rule.clear_after_s)
            for name, rule in {"all": settings.occupancy, **rules}.items()
            if any(span.zone == name for span in spans)
        }

    def _open(self) -> Source:
        # A whole path is never mistaken for the name of a camera.
        url = str(self.video.absolute())
        return open_source(self.settings.source.model_copy(update={"url": url}), replay=True)


def watch(source: Source, pipeline: Pipeline, settings: Settings) -> Iterator[tuple[Frame, Report]]:
    """Frames are passed over as in the daemon, and are then neither made nor reported on."""
    for frame in source.frames(FrameGate(settings.detector.max_fps, pipeline.wants)):
        yield frame, pipeline.process(frame)


def find_videos(path: Path) -> list[Path]:
    """The video that `path` is, or those in that folder that have labels."""
    try:
        if path.is_file():
            if path.suffix.lower() == ".txt":
                raise InputError(f"{path}: give the video, and the labels beside it will be found")
            return [path]
        videos = sorted(f for f in path.iterdir() if f.suffix.lower() in _VIDEOS and f.name[0] != ".")
        labelled = [video for video in videos if video.is_file() and _labels_of(video).exists()]
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    if not labelled:
        raise InputError(
            f"{path}: holds no sequence, which is a folder with input/ and groundtruth/ in it, "
            "and no video with its labels beside it, as hall.mp4 with hall.txt"
        )
    if len(labelled) < len(videos):
        log.warning("%s: %d of %d videos have no labels", path, len(videos) - len(labelled), len(videos))
    return labelled


def _labels_of(video: Path) -> Path:
    return video.with_suffix(".txt")
