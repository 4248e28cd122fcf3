"""Times the models through `apply`, beside OpenCV's MOG2 on the same frames and the same core."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import cv2
import numpy as np

from edge.background.detector import Detector
from edge.background.model import Model
from edge.capture import open_source
from edge.errors import InputError
from edge.frame import Bytes
from edge.outputs.pictures.convert import to_bgr
from edge.settings.source import Source

Size = tuple[int, int]
"""Columns and rows."""
PEER = "OpenCV MOG2"
LEAST_FRAMES = 4
_BATCH_BYTES = 24 << 20


@dataclass(frozen=True)
class Timing:
    method: str
    width: int
    height: int
    colour: bool
    microseconds: float
    """The median for one frame."""
    times_mog2: float
    """How many times as fast as MOG2, which is given the same grey or colour frames."""
    bytes_per_pixel: float | None


def measure(
    source: Source, makers: Mapping[str, Callable[[], Model]], size: Size, frames: int
) -> Iterator[Timing]:
    """Time each model, and before it MOG2 on the input that it reads, unless that is already done.

    The footage is read anew for each, so that a small board holds a few frames and one model at a time.
    """
    cv2.setNumThreads(1)
    peer: dict[bool, float] = {}
    for method, make in makers.items():
        model = make()
        colour = model.channels == 3
        if colour not in peer:
            peer[colour] = _median_us(
                cv2.createBackgroundSubtractorMOG2(detectShadows=False), _images(source, size, frames, colour)
            )
            yield Timing(PEER, *size, colour, peer[colour], 1, None)
        detector = Detector(model)
        own = _median_us(detector, _images(source, size, frames, colour))
        yield Timing(method, *size, colour, own, peer[colour] / own, detector.bytes_per_pixel)


def _images(source: Source, size: Size, frames: int, colour: bool) -> Iterator[Bytes]:
    count = 0
    with open_source(source, replay=True) as opened:
        for frame in islice(opened, frames):
            image = to_bgr(frame, size)
            yield image if colour else np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)
            count += 1
    if count < LEAST_FRAMES:
        raise InputError(f"{opened.name}: has {count} frames, and timing needs at least {LEAST_FRAMES}")


def _median_us(subtractor: Any, images: Iterator[Bytes]) -> float:
    """The first quarter is left out: kernels are being compiled then, and models are still filling."""
    times = []
    for first in images:
        # Decoding between calls would empty the caches, and time that instead.
        for image in [first, *islice(images, _BATCH_BYTES // first.nbytes)]:
            start = time.thread_time_ns()
            subtractor.apply(image)
            times.append(time.thread_time_ns() - start)
    return statistics.median(times[len(times) // 4 :]) / 1000


def as_rows(timings: Sequence[Timing]) -> list[list[str]]:
    """A table with a row for each method and a column for each size."""
    sizes = dict.fromkeys(f"{timing.width}x{timing.height}" for timing in timings)
    rows: dict[str, list[str]] = {}
    for timing in timings:
        name = f"{timing.method}, {'colour' if timing.colour else 'grey'}"
        memory = f"{timing.bytes_per_pixel:.0f}" if timing.bytes_per_pixel else "-"
        ratio = "" if timing.method == PEER else f" ({timing.times_mog2:.1f}x)"
        rows.setdefault(name, [name, memory]).append(f"{timing.microseconds:,.0f}{ratio}")
    return [["Method", "Bytes a pixel", *sizes], *rows.values()]
