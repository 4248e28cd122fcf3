"""A model on its own, for Python callers: pictures in, masks out, one learning step a frame."""

import cv2
import numpy as np

from edge.background import colour
from edge.background.model import Model
from edge.errors import InputError
from edge.frame import Bytes
from edge.kernels.planes import Planes, aligned, allocate

MAX_SIDE = 8192


class Detector:
    """Made by `edge.create_detector`. The first frame seeds it, and fixes the shape of the others."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._shape: tuple[int, ...] | None = None
        self._state: Planes = ()

    @property
    def bytes_per_pixel(self) -> float:
        """The size of the model, with any part that another library keeps."""
        private: float = getattr(self._model, "private_bytes_per_pixel", 0)
        return private + sum(plane.bytes_per_pixel for plane in self._model.planes)

    def apply(self, image: Bytes) -> Bytes:
        """Learn from a uint8 grey or BGR image, and return its foreground as a new array of 0 and 255."""
        if not isinstance(image, np.ndarray):
            raise InputError(f"a frame must be a numpy array, not {type(image).__name__}")
        if image.dtype != np.uint8:
            raise InputError(f"a frame must have dtype uint8, not {image.dtype}")
        if self._shape is None:
            self._start(image)
        elif image.shape != self._shape:
            raise InputError(
                f"this frame has shape {image.shape}, but the first had {self._shape}. "
                "Create a new detector for a new shape"
            )
        mask = np.empty(image.shape[:2], np.uint8)
        self._model.step(self._state, self._as_picture(image), self._nothing, 1, mask)
        return mask

    def background(self) -> Bytes:
        """The empty scene as a new array, shaped like the frames. A grey model's has no colour."""
        if self._shape is None:
            raise InputError("there is no background before the first frame: call apply first")
        picture = self._model.background(self._state)
        if self._shape[2:] != (3,):
            return picture[:1].reshape(self._shape)
        if len(picture) == 1:
            return np.dstack([picture[0]] * 3)
        return np.asarray(cv2.cvtColor(np.dstack(tuple(picture[[0, 2, 1]])), cv2.COLOR_YCrCb2BGR), np.uint8)

    def _start(self, image: Bytes) -> None:
        if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
            raise InputError(
                f"a frame's shape must be (rows, columns) or, for BGR, (rows, columns, 3), not {image.shape}"
            )
        rows, columns = image.shape[:2]
        if not (1 <= rows <= MAX_SIDE and 1 <= columns <= MAX_SIDE):
            raise InputError(f"a frame must be 1 to {MAX_SIDE} pixels each way, not {columns}x{rows}")
        self._state = allocate(self._model.planes, rows, columns)
        self._nothing = aligned((rows, columns))
        self._picture = aligned((self._model.channels, rows, columns))
        self._picture.fill(128)
        self._packed = np.empty(image.shape, np.uint8)
        self._model.seed(self._state, self._as_picture(image), ~self._nothing)
        self._shape = image.shape

    def _as_picture(self, image: Bytes) -> Bytes:
        picture = self._picture
        # A strided or read-only array would make numba compile a second, slower kernel.
        image = np.asarray(image) if image.flags.carray else self._pack(image)
        if image.shape[2:] != (3,):
            if len(picture) == 1:
                return image.reshape(picture.shape)
            picture[0] = image.reshape(picture.shape[1:])
        elif len(picture) == 1:
            cv2.cvtColor(image, cv2.COLOR_BGR2GRAY, picture[0])
        else:
            colour.split(image.ravel(), *picture.reshape(3, -1))
        return picture

    def _pack(self, image: Bytes) -> Bytes:
        if image.shape[2:] == (3,) and image.strides[1:] != (3, 1):
            # For a view such as rgb[..., ::-1], numpy would start a loop of three at every pixel.
            for channel in range(3):
                self._packed[..., channel] = image[..., channel]
        else:
            np.copyto(self._packed, image)
        return self._packed
