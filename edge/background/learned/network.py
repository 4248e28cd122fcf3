"""Runs a trained network from its ONNX file, as a background model.

A network takes (1, planes, rows, columns) of levels from 0 to 255, with sides that are multiples of
STRIDE. Its output, which bears the method's name, is (1, 1, rows, columns) and positive for foreground.
"""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from edge.background.learned.backgrounds import Backgrounds, inputs
from edge.errors import InputError
from edge.frame import Bytes
from edge.kernels.planes import Planes, allocate
from edge.kernels.reduce import halve, mask_of, working_shape

STRIDE = 16
_LARGEST_FILE = 64 << 20


class Network(Backgrounds):
    def __init__(self, method: str, model: Path | None = None) -> None:
        super().__init__()
        if model is None:
            raise InputError(
                f"{method} needs the option model: the file from `edgewatch train --method {method}`"
            )
        self._method = method
        try:
            self._load(model.expanduser())
        except OSError as error:
            raise InputError(f"{method} model {model}: {error.strerror}") from None
        except (cv2.error, RuntimeError):
            raise InputError(f"{method} model {model}: is damaged, or is not an ONNX network") from None

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        scores = self._scores(inputs(self._method, state, picture))
        super().step(state, picture, hold, steps, mask)
        mask[:] = mask_of(cv2.resize(scores, mask.shape[::-1]) > 0)

    def _load(self, path: Path) -> None:
        if path.stat().st_size > _LARGEST_FILE or not path.is_file():
            raise InputError(
                f"{self._method} model {path}: is not a file of at most {_LARGEST_FILE >> 20} MB"
            )
        self._net = cv2.dnn.readNetFromONNX(np.frombuffer(path.read_bytes(), np.uint8))
        if list(self._net.getUnconnectedOutLayersNames()) != [self._method]:
            raise InputError(
                f"{self._method} model {path}: is a network, but was not trained as {self._method}"
            )
        blank = np.zeros((self.channels, STRIDE, STRIDE), np.uint8)
        self._scores(inputs(self._method, allocate(self.planes, STRIDE, STRIDE), blank))

    def _scores(self, planes: Bytes) -> cv2.typing.MatLike:
        planes = shrink(planes)
        _, rows, columns = planes.shape
        padded = np.pad(planes, ((0, 0), (0, -rows % STRIDE), (0, -columns % STRIDE)), "edge")
        self._net.setInput(padded[None].astype(np.float32))
        scores = self._net.forward()
        if scores.shape != (1, 1, *padded.shape[1:]):
            raise RuntimeError(f"the network answers a picture of {padded.shape} with {scores.shape}")
        return scores[0, 0, :rows, :columns]


def shrink(planes: Bytes) -> Bytes:
    """Halve to the default working size. A network knows things at one size, whoever runs it."""
    while planes.shape[1:] != working_shape(*planes.shape[1:]):
        planes = np.stack([halve(plane) for plane in planes])
    return planes


convnet = partial(Network, "convnet")
fgsegnet = partial(Network, "fgsegnet")
bsuv_net = partial(Network, "bsuv-net")
