"""Repeat a survey's experiment on a dimming scene with a swaying region, with edgewatch's detectors.

    pip install scikit-image    # for its `camera` picture
    python scripts/survey_experiment.py

The scene and the table to match are from "Example: lighting change and a swaying region" in the survey
article "Background Subtraction". Exits with 1 if a figure is further from that table than TOLERANCE.
"""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.background import create_model, vibe
from edge.background.detector import Detector
from edge.background.model import Model
from edge.frame import Bytes
from edge.kernels.planes import Planes

Masks = NDArray[np.bool_]

TOLERANCE = 0.05
FRAMES = 400
STEADY, DIMMING, DIM, SCORED = slice(50, 150), slice(150, 300), slice(300, 400), slice(50, 400)
SWAYING = np.s_[8:40, 92:124]
COLUMNS = ("F steady", "F dimming", "F dim", "FPR sway", "FPR rest", "F opened")


class Crosser(NamedTuple):
    frames: range
    rows: slice
    width: int
    level: int
    start: int
    speed: float

    def columns(self, t: int) -> slice:
        left = round(self.start + self.speed * (t - self.frames.start))
        return slice(max(left, 0), max(left + self.width, 0))


CROSSERS = (
    Crosser(range(60, 190), slice(58, 72), width=10, level=230, start=-10, speed=1.0),
    Crosser(range(120, 280), slice(14, 26), width=12, level=25, start=-12, speed=0.9),
    Crosser(range(290, 400), slice(66, 80), width=10, level=230, start=130, speed=-1.2),
)


class VibeFromNeighbours(vibe.Vibe):
    """Starts as the survey's does. edgewatch's `vibe` takes two of a pixel's first samples from itself."""

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        vibe.seed(state[0], picture[0], where, 0, 0)


def mixture(rate: str) -> Model:
    return create_model("gaussian-mixture", rate=rate, alpha=0.01, min_deviation=2)


MODELS = {
    "frame difference": create_model("frame-difference"),
    "running average, 0.05": create_model("running-average", alpha=0.05),
    "running average, 0.005": create_model("running-average", alpha=0.005),
    "mixture, by density": mixture("density"),
    "mixture, by weight": mixture("weight"),
    "ViBe": VibeFromNeighbours(),
    "ViBe, our start": create_model("vibe"),
}
PUBLISHED = {
    "frame difference": (0.081, 0.062, 0.112, 0.354, 0.001, 0.001),
    "running average, 0.05": (0.263, 0.303, 0.495, 0.461, 0.015, 0.687),
    "running average, 0.005": (0.349, 0.122, 0.014, 0.732, 0.340, 0.328),
    "mixture, by density": (0.646, 0.219, 0.144, 0.335, 0.125, 0.521),
    "mixture, by weight": (0.710, 0.235, 0.301, 0.281, 0.038, 0.621),
    "ViBe": (0.466, 0.308, 0.131, 0.310, 0.032, 0.659),
}


def backdrop() -> NDArray[np.float64]:
    try:
        from skimage.data import camera
    except ImportError as error:
        sys.exit(f"The experiment's picture comes with scikit-image: pip install scikit-image ({error})")
    return cv2.resize(camera().astype(np.float64), (128, 128), interpolation=cv2.INTER_AREA)[16:112]


def film(still: NDArray[np.float64]) -> Iterator[tuple[Bytes, Masks]]:
    """Each frame with its truth. Unlike the survey's frames, these are whole levels, as a camera's are."""
    noise = np.random.default_rng(0)
    stripes = np.arange(still.shape[1])[SWAYING[1]]
    for t in range(FRAMES):
        scene, truth = still.copy(), np.zeros(still.shape, bool)
        sway = 3 * np.sin(t * np.pi / 8)
        scene[SWAYING] = still[SWAYING].mean() + 40 * np.sin((stripes - sway) * np.pi / 3)
        for crosser in CROSSERS:
            if t in crosser.frames:
                place = crosser.rows, crosser.columns(t)
                scene[place], truth[place] = crosser.level, True
        light = np.interp(t, (DIMMING.start, DIMMING.stop), (1, 0.6))
        yield noise.normal(light * scene, 3).round().clip(0, 255).astype(np.uint8), truth


def mean_f(found: Masks, truth: Masks) -> float:
    """The F-measure of each frame that has an object in it, averaged."""
    right, marked, real = (masks.sum(axis=(1, 2)) for masks in (found & truth, found, truth))
    return float(np.mean(2 * right[real > 0] / (marked + real)[real > 0]))


def false_alarms(found: Masks, empty: Masks) -> float:
    return float(np.mean((found & empty).sum(axis=(1, 2)) / empty.sum(axis=(1, 2))))


def score(masks: Bytes, truth: Masks) -> list[float]:
    square = np.ones((3, 3), np.uint8)
    opened = np.array([cv2.morphologyEx(mask, cv2.MORPH_OPEN, square, borderValue=0) for mask in masks]) > 0
    found, swaying = masks > 0, np.zeros(truth.shape[1:], bool)
    swaying[SWAYING] = True
    return [
        *(mean_f(found[phase], truth[phase]) for phase in (STEADY, DIMMING, DIM)),
        *(false_alarms(found[SCORED], ~truth[SCORED] & region) for region in (swaying, ~swaying)),
        mean_f(opened[SCORED], truth[SCORED]),
    ]


def main() -> int:
    frames, truth = map(np.array, zip(*film(backdrop()), strict=True))
    print("Ours (the survey's)".ljust(24) + "".join(column.ljust(15) for column in COLUMNS))
    worst = 0.0
    for name, model in MODELS.items():
        ours = score(np.array(list(map(Detector(model).apply, frames))), truth)
        cells = [f"{figure:.3f}" for figure in ours]
        for column, theirs in enumerate(PUBLISHED.get(name, ())):
            cells[column] += f" ({theirs:.3f})"
            worst = max(worst, abs(ours[column] - theirs))
        print(name.ljust(24) + "".join(cell.ljust(15) for cell in cells))
    print(f"Largest difference: {worst:.3f}")
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
