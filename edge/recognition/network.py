"""Runs YOLOX through OpenCV. onnxruntime is faster, but needs more memory than the few looks are worth."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edge.errors import InputError
from edge.frame import Bytes

ROWS, COLUMNS = 256, 320
"""Of every picture that it is shown. A change of shape would make OpenCV plan the network anew."""
PADDING = 114
"""The grey that it was trained to take for nothing."""
LEAST_SCORE = 0.1
_CLASSES = {"person": [0], "vehicle": [1, 2, 3, 5, 7], "animal": list(range(14, 24))}
"""Of COCO's 80."""
_STRIDES = 8, 16, 32
_SAME = 0.45
"""Boxes that overlap by more than this show one thing."""
_LARGEST_FILE = 64 << 20


class Detection(NamedTuple):
    label: str
    score: float
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in the picture's pixels."""


class Network:
    def __init__(self, path: Path) -> None:
        """Raises InputError unless the file is a network with YOLOX's outputs."""
        grids = [
            np.mgrid[: ROWS // stride, : COLUMNS // stride][::-1].reshape(2, -1).T for stride in _STRIDES
        ]
        self._cells = np.concatenate(grids)
        self._strides = np.repeat(_STRIDES, list(map(len, grids)))[:, None]
        # OpenCV would print its own account of a bad file. Version 5 has moved the switch.
        getattr(cv2.utils, "logging", cv2).setLogLevel(0)
        try:
            if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
                path.stat()
                raise InputError(
                    f"recognition.model: {path} is not a file of at most {_LARGEST_FILE >> 20} MB"
                )
            self._net = cv2.dnn.readNetFromONNX(np.frombuffer(path.read_bytes(), np.uint8))
            shape = self._forward(np.zeros((ROWS, COLUMNS, 3), np.uint8)).shape
        except OSError as error:
            raise InputError(f"recognition.model: {path}: {error.strerror}") from None
        except cv2.error:
            raise InputError(f"recognition.model: {path} is cut short, or is not a YOLOX network") from None
        if shape != (1, len(self._cells), 85):
            raise InputError(f"recognition.model: {path} is a network, but its outputs are not YOLOX's")

    def detect(self, picture: Bytes) -> list[Detection]:
        """Takes ROWS by COLUMNS of BGR."""
        rows = self._forward(picture)[0]
        likely = np.flatnonzero(rows[:, 4] >= LEAST_SCORE)
        rows, strides = rows[likely], self._strides[likely]
        sizes = np.exp(np.minimum(rows[:, 2:4], 10)) * strides
        places = np.hstack([(rows[:, :2] + self._cells[likely]) * strides - sizes / 2, sizes]).tolist()
        found = []
        for label, classes in _CLASSES.items():
            scores = (rows[:, 4] * rows[:, 5:][:, classes].max(axis=1)).tolist()
            for index in cv2.dnn.NMSBoxes(places, scores, LEAST_SCORE, _SAME):
                x, y, width, height = places[index]
                found.append(Detection(label, scores[index], (x, y, x + width, y + height)))
        return found

    def _forward(self, picture: Bytes) -> cv2.typing.MatLike:
        self._net.setInput(cv2.dnn.blobFromImage(picture))
        return self._net.forward()
