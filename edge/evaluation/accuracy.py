"""Runs methods over labelled sequences, and scores their masks."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge import create_detector
from edge.background import create_refiner
from edge.evaluation.dataset import LabelledSequence
from edge.evaluation.measures import Counts, Measures, average
from edge.frame import Bytes, Frame
from edge.outputs.pictures.convert import to_bgr
from edge.outputs.pictures.overlays import mask_at
from edge.pipeline import pipeline
from edge.settings.schema import Settings

_MEDIAN = 5


@dataclass(frozen=True)
class Score:
    sequence: LabelledSequence
    counts: Counts
    cpu_s: float


@dataclass(frozen=True)
class Result:
    """One method's scores. Every sequence weighs the same in its category, and every category overall."""

    method: str
    scores: Sequence[Score]

    @property
    def categories(self) -> dict[str, Measures]:
        rows = defaultdict(list)
        for score in self.scores:
            rows[score.sequence.category].append(score.counts.measures())
        return {category: average(measures) for category, measures in rows.items()}

    @property
    def overall(self) -> Measures:
        return average(list(self.categories.values()))

    @property
    def ms_per_frame(self) -> float:
        return 1000 * sum(s.cpu_s for s in self.scores) / sum(s.sequence.length for s in self.scores)


class _BareModel:
    """The model alone, at the input's size, with any refinement and the median that papers apply."""

    def __init__(self, settings: Settings) -> None:
        self._detector = create_detector(settings.detector.method, **settings.detector.options)
        self._refine = create_refiner(settings.detector.refine)

    def run(self, frame: Frame) -> tuple[Bytes, float]:
        picture = to_bgr(frame)
        start = time.thread_time()
        mask = self._detector.apply(picture)
        if self._refine:
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb), np.uint8).transpose(2, 0, 1)
            mask = self._refine(mask, planes)
        return np.asarray(cv2.medianBlur(mask, _MEDIAN), np.uint8), time.thread_time() - start

    @classmethod
    def warm_up(cls, settings: Settings) -> None:
        model = cls(settings)
        for _ in range(2):
            model.run(Frame(np.zeros((64, 64), np.uint8), None, None, 0))


class _WholePipeline:
    """The masks of `analyze --masks`."""

    def __init__(self, settings: Settings) -> None:
        self._pipeline = pipeline.Pipeline(settings, every_frame=True)

    def run(self, frame: Frame) -> tuple[Bytes, float]:
        start = time.thread_time()
        self._pipeline.process(frame)
        mask = mask_at(self._pipeline.mask(), *frame.y.shape)
        return mask, time.thread_time() - start

    warm_up = staticmethod(pipeline.warm_up)


def evaluate(
    sequences: Sequence[LabelledSequence], settings: Settings, *, raw: bool, on_frame: Callable[[], object]
) -> Result:
    runner = _BareModel if raw else _WholePipeline
    # Compiling is no part of the time a frame takes.
    runner.warm_up(settings)
    scores = [_score(sequence, runner(settings).run, settings, on_frame) for sequence in sequences]
    return Result(settings.detector.method, scores)


def _score(
    sequence: LabelledSequence,
    run: Callable[[Frame], tuple[Bytes, float]],
    settings: Settings,
    on_frame: Callable[[], object],
) -> Score:
    counts, cpu_s = Counts(), 0.0
    for frame, truth, roi in sequence.play(settings.source.fps):
        mask, seconds = run(frame)
        cpu_s += seconds
        if truth is not None:
            counts.add(truth, mask, roi)
        on_frame()
    return Score(sequence, counts, cpu_s)
