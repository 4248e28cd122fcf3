"""How the pipeline's time grows with its job. No frame is decoded."""

import time
from itertools import pairwise

import numpy as np

from edge.capture.simulated import Scene, Turn
from edge.frame import Frame
from edge.pipeline.pipeline import Pipeline, warm_up
from edge.settings.schema import Settings
from tests.performance.clips import ALL_ROUND, FPS
from tests.support.watching import sifted

FRAMES = 150
LEAD_IN = 30


def cost(frames, settings=None, *, every_frame=True, skip=LEAD_IN):
    """Mean milliseconds of CPU a frame, past the first few, and the pipeline."""
    settings = settings or Settings()
    warm_up(settings)
    pipeline, spent = Pipeline(settings, every_frame=every_frame), []
    for frame in sifted(frames, pipeline):
        began = time.thread_time()
        pipeline.process(frame)
        spent += [0] * len(frame.passed) + [time.thread_time() - began]
    return 1000 * np.mean(spent[skip:]), pipeline


def zones(count):
    edges = np.linspace(0, 1, count + 1).tolist()
    strips = [{"polygon": [[a, 0], [b, 0], [b, 1], [a, 1]]} for a, b in pairwise(edges)]
    return Settings(zones={f"strip{number}": strip for number, strip in enumerate(strips)})


def blobs(count):
    """A room in which this many dark shapes, each large enough to count, pace to and fro."""
    for number, frame in enumerate(Scene(seconds=FRAMES / FPS, width=640, height=480)):
        luma, step = frame.y.copy(), 3 * abs(number % 20 - 10)
        for index in range(count if number >= LEAD_IN // 2 else 0):
            top, left = 20 + 90 * (index // 8), 4 + 79 * (index % 8) + step
            luma[top : top + 56, left : left + 28] = 10
        yield Frame(luma, frame.u, frame.v, frame.t)


def noise():
    chance = np.random.default_rng(0)
    for number in range(FRAMES):
        y, u, v = (chance.integers(0, 256, (480 // by, 640 // by), np.uint8) for by in (1, 2, 2))
        yield Frame(y, u, v, number / FPS)


def panning(*, explore):
    """The cost of the same small pans, with or without a look all round first, and the mosaic's MB."""
    turns = list(ALL_ROUND) if explore else []
    turns += [Turn(1 + 2 * (len(turns) + n), yaw_deg=10 * (-1) ** n) for n in range(8)]
    scene = Scene(*turns, seconds=1 + 2 * len(turns), tilt_deg=0)
    milliseconds, pipeline = cost(scene, skip=-12 * FPS)
    return milliseconds, pipeline._running().registration.nbytes / 1e6
