"""Gathers what a network learns from: its inputs at some frames, and those frames' labels."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np
from tqdm import tqdm

from edge.background.detector import Detector
from edge.background.learned.backgrounds import SETTLING_FRAMES, Backgrounds, inputs
from edge.background.learned.network import shrink
from edge.capture import open_source
from edge.errors import InputError
from edge.evaluation.dataset import LabelledSequence, find_sequences
from edge.evaluation.measures import MOVING, SHADOW
from edge.frame import Bytes, Frame
from edge.kernels.planes import Planes
from edge.outputs.pictures.convert import to_bgr
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings

MOST_FRAMES = 200
"""Of each scene. They are drawn at random from those that have labels."""
CROP = 96
"""The side of the largest piece of a frame that is learned from at once."""
_LEAST_FRAMES = {"convnet": 10, "fgsegnet": 50, "bsuv-net": 10}
_UNKNOWN = 170

Footage = Iterator[tuple[Frame, Bytes | None]]


@dataclass(frozen=True)
class Example:
    planes: Bytes
    truth: Bytes
    """In CDnet's levels, the size of the planes."""


def gather(
    path: Path, method: str, settings: Settings, seed: int, frames: int | None = None
) -> list[list[Example]]:
    """Each scene's examples. Raises InputError if they could not teach this method.

    Of a plain recording, only the first `frames` are read.
    """
    sequences = find_sequences(path) if path.is_dir() else []
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not sequences and method != "convnet":
        raise InputError(f"{path}: {method} needs labels, in sequences that hold input/ and groundtruth/")
    if method == "bsuv-net" and len(sequences) < 2:
        raise InputError(f"{path}: is one sequence, and bsuv-net needs several to learn what scenes share")
    if method != "bsuv-net" and len(sequences) > 1:
        raise InputError(f"{path}: holds {len(sequences)} sequences, and {method} learns one scene")
    scenes = {each.folder: _labelled(each, settings) for each in sequences}
    scenes = scenes or {path: _self_labelled(path, settings, frames)}
    return [_checked(name, method, _draw(footage, method, Random(seed))) for name, footage in scenes.items()]


def _labelled(sequence: LabelledSequence, settings: Settings) -> Footage:
    for frame, truth, roi in sequence.play(settings.source.fps):
        yield frame, truth if truth is None or roi is None else np.where(roi, truth, np.uint8(_UNKNOWN))


def _self_labelled(path: Path, settings: Settings, frames: int | None) -> Footage:
    """A plain recording with the pipeline's masks, once the backgrounds have settled."""
    pipeline = Pipeline(settings, every_frame=True)
    unwatched = [*settings.ignore.values(), *settings.privacy.values()]
    with open_source(settings.source.model_copy(update={"url": str(path.absolute())}), replay=True) as source:
        if source.live:
            raise InputError(f"{source.name}: is live, and training takes a recording")
        for number, frame in enumerate(source):
            if number == frames:
                tqdm.write(
                    f"Read the first {frames:,} frames ({frame.t:.0f} s); --frames takes more.", sys.stderr
                )
                return
            view = pipeline.process(frame).view
            mask = np.where(pipeline.mask() > 127, np.uint8(MOVING), np.uint8(0))
            # Nothing is looked for in these, so an empty mask there does not mean an empty scene.
            mask[view.cover(unwatched, *mask.shape) != 0] = _UNKNOWN
            yield frame, mask if number >= SETTLING_FRAMES else None


class _Witness(Backgrounds):
    """Keeps what the network would have read at the last frame."""

    def __init__(self, method: str) -> None:
        super().__init__()
        self._method = method

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        self.planes_read = inputs(self._method, state, picture)
        super().step(state, picture, hold, steps, mask)


def _draw(footage: Footage, method: str, random: Random) -> list[Example]:
    """Reservoir sampling, since a recording may be of any length."""
    witness = _Witness(method)
    detector, seen = Detector(witness), 0
    kept: dict[int, Example] = {}
    for frame, truth in tqdm(footage, "Reading", unit=" frames", leave=False, disable=None):
        detector.apply(to_bgr(frame))
        if truth is None:
            continue
        slot = seen if seen < MOST_FRAMES else random.randrange(seen + 1)
        seen += 1
        if slot < MOST_FRAMES:
            planes = shrink(witness.planes_read)
            sized = cv2.resize(truth, planes.shape[:0:-1], interpolation=cv2.INTER_NEAREST_EXACT)
            kept[slot] = Example(planes, np.asarray(sized, np.uint8))
    return list(kept.values())


def _checked(name: Path, method: str, examples: list[Example]) -> list[Example]:
    if len(examples) < (least := _LEAST_FRAMES[method]):
        hint = "" if (name / "groundtruth").is_dir() else f", after a recording's first {SETTLING_FRAMES}"
        raise InputError(
            f"{name}: has {len(examples)} frames to learn from, and {method} needs {least}{hint}"
        )
    rows, columns = examples[0].truth.shape
    if min(rows, columns) < CROP:
        raise InputError(
            f"{name}: is {columns}x{rows} at the working size, and training needs {CROP} each way"
        )
    if not any((example.truth == MOVING).any() for example in examples):
        raise InputError(f"{name}: nothing is foreground (level {MOVING}) in the masks to learn from")
    if not any((example.truth <= SHADOW).any() for example in examples):
        raise InputError(f"{name}: nothing is background (level 0) in the masks to learn from")
    return examples
