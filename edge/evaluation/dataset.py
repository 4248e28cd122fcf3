"""Sequences in CDnet's layout: CATEGORY/SEQUENCE/{input/, groundtruth/, temporalROI.txt, ROI.bmp}."""

import logging
import math
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from edge.capture.folder import Folder, frame_number, list_pictures
from edge.errors import InputError
from edge.frame import Bytes, Frame
from edge.settings.source import Source

log = logging.getLogger(__name__)

_DEEPEST = 3
"""An unpacked archive often adds a folder above the categories."""


class LabelledSequence:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        whole_path = Path(os.path.abspath(folder))  # noqa: PTH100 (resolving links would change the names)
        self.category, self.name = whole_path.parent.name, whole_path.name
        first, last = _temporal_roi(folder / "temporalROI.txt")
        frames = _numbered(folder / "input")
        labels = {n: file for n, file in _numbered(folder / "groundtruth").items() if first <= n <= last}
        if not labels:
            raise InputError(f"{folder / 'groundtruth'}: has no labels for frames {first} to {last}")
        if orphans := labels.keys() - frames.keys():
            raise InputError(f"{labels[min(orphans)]}: has no frame with its number in {folder / 'input'}")
        self.labels = {frames[number]: file for number, file in labels.items()}
        """The label file of each frame's file that is scored."""
        self.length = 1 + max(index for index, file in enumerate(frames.values()) if file in self.labels)
        """How many frames must be played to reach the last label."""

    def play(self, fps: float | None) -> Iterator[tuple[Frame, Bytes | None, Bytes | None]]:
        """Each frame up to the last label, with its labels and the region of interest where there are any."""
        # A camera's turns and flips would take the frames away from their labels.
        source = Folder(self.folder / "input", Source(fps=fps), strict=True)
        roi, shape = None, None
        for file, frame in zip(source.files, islice(source, self.length), strict=False):
            if shape is None:
                shape, roi = frame.y.shape, self.roi(frame.y.shape)
            _require_shape(file, frame.y, shape)
            truth = None
            if label := self.labels.get(file):
                truth = read_grey(label)
                _require_shape(label, truth, shape)
            yield frame, truth, roi

    def roi(self, shape: tuple[int, ...]) -> Bytes | None:
        file = self.folder / "ROI.bmp"
        if not file.exists():
            return None
        roi = read_grey(file)
        if roi.shape != shape:
            log.warning("%s: is not the size of the frames, so only the labels say what is scored", file)
            return None
        return np.where(roi > 0, 255, 0).astype(np.uint8)


def find_sequences(root: Path) -> list[LabelledSequence]:
    """The sequences of a tree, a category, or the one that `root` is. There may be none."""
    if root.is_file():
        return []
    try:
        return [LabelledSequence(folder) for folder in _sequence_folders(root, _DEEPEST)]
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None


def read_grey(file: Path) -> Bytes:
    try:
        picture = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_GRAYSCALE)
    except (OSError, cv2.error):
        picture = None
    if picture is None:
        raise InputError(f"{file}: is damaged or unreadable")
    return np.asarray(picture, np.uint8)


def _require_shape(file: Path, picture: Bytes, shape: tuple[int, ...]) -> None:
    if picture.shape != shape:
        rows, columns = picture.shape
        raise InputError(f"{file}: is {columns}x{rows}, but the first frame is {shape[1]}x{shape[0]}")


def _sequence_folders(folder: Path, depth: int) -> list[Path]:
    if (folder / "input").is_dir() or (folder / "groundtruth").is_dir():
        return [folder]
    children = sorted(folder.iterdir()) if depth else []
    inner = (child for child in children if child.is_dir() and not child.name.startswith((".", "__MACOSX")))
    return [found for child in inner for found in _sequence_folders(child, depth - 1)]


def _numbered(folder: Path) -> dict[int, Path]:
    files: dict[int, Path] = {}
    for file in list_pictures(folder):
        number = frame_number(file)
        if number is None:
            raise InputError(f"{file}: has no frame number in its name")
        if number in files:
            raise InputError(f"{file}: has the same frame number as {files[number].name}")
        files[number] = file
    return files


def _temporal_roi(file: Path) -> tuple[int, float]:
    if not file.exists():
        return 0, math.inf
    text = file.read_text("utf-8-sig", "replace")
    numbers = re.fullmatch(r"\s*([0-9]{1,18})[\s,;]+([0-9]{1,18})\s*", text)
    if not numbers or int(numbers[1]) > int(numbers[2]):
        raise InputError(
            f"{file}: must be UTF-8 text with the first and last frame to score, as in: 470 1700"
        )
    return int(numbers[1]), int(numbers[2])
