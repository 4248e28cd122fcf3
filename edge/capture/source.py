"""What every source of frames has in common."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import cv2

from edge.capture.gate import FrameGate, LazyFrame
from edge.errors import InputError
from edge.frame import Bytes, Decode, Frame
from edge.runtime.redact import redact, shown
from edge.settings.source import MAX_SIDE, MIN_SIDE
from edge.settings.source import Source as SourceSettings

if TYPE_CHECKING:
    from edge.capture.tap import Tap

CAMERA_FPS = 10
FIRST_REFUSAL_S, LONGEST_REFUSAL_S = 300, 2400
"""Some cameras lock an address out for half an hour after a few failed logins."""
_TURNS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}

LazyFrames = Generator[LazyFrame, None, None]
AnySource = TypeVar("AnySource", bound="Source")


class SourceError(InputError):
    """A source could not be read, or stopped. If it is live, opening it again may help."""


class LoginError(SourceError):
    """The camera refused the login. Trying again soon can only get us locked out."""


class Source(ABC):
    """Iterate over it, once, for its frames. Use it in a `with` block, or close it."""

    live = False
    """Whether frames come at their own pace. Otherwise they come as fast as they are asked for."""
    path: Path | None = None
    """The file or folder, if that is what this is."""
    fps: float | None = None
    """The nominal frame rate, where it is known."""
    duration_s: float | None = None
    """How long one pass of a recording lasts, where it is known."""
    dropped = 0
    """How many pictures were left out because decoding, or the reader, could not keep up."""
    joining = False
    """Whether video is arriving, but has yet to reach its first key frame."""
    tap: "Tap | None" = None
    """Set this before iterating, to be given the compressed packets too, if the source has any."""

    def __init__(self, name: str, settings: SourceSettings) -> None:
        self.name = shown(name)
        self._settings = settings
        self._closed = False
        self._making = threading.Lock()

    def frames(self, gate: FrameGate | None = None) -> Iterator[Frame]:
        """Yield upright frames: all, or those that the gate lets through."""
        with closing(self._shots(gate or FrameGate())) as shots:
            for t, decode in shots:
                if self._closed:
                    return
                if frame := self._checked(decode(t)):
                    yield frame
                # They hold the pictures that were passed over, which may be a camera's buffers.
                del decode, frame

    def pump(self, gate: FrameGate, deliver: Callable[[Frame], None]) -> None:
        """Hand on what `frames` would yield, perhaps from another thread, and return at the end."""
        for frame in self.frames(gate):
            deliver(frame)
            # It may hold buffers that the camera wants back before the next frame.
            del frame

    def close(self) -> None:
        """End the iteration. Any thread may call this."""
        self._closed = True

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def __enter__(self: AnySource) -> AnySource:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _shots(self, gate: FrameGate) -> LazyFrames:
        """Yield the time of each frame that the gate lets through, and the means to make it."""

    def _admit(self, gate: FrameGate, t: float, decode: Decode, *, eager: bool = False) -> LazyFrame | None:
        if self.tap:
            self.tap.time(t, due=gate.due(t))
        return gate.admit(t, partial(self._make, decode), eager=eager)

    def _make(self, decode: Decode, t: float) -> Frame | None:
        # Those passed over are made on the pipeline's thread, with the same decoder.
        with self._making:
            frame = decode(t)
        return frame and self._orient(frame)

    def _error(self, problem: str) -> SourceError:
        return SourceError(f"{self.name}: {redact(problem)}")

    def _checked(self, frame: Frame | None) -> Frame | None:
        if frame:
            self._check_size(*frame.y.shape)
        return frame

    def _check_size(self, rows: int, columns: int) -> None:
        if min(rows, columns) < MIN_SIDE or max(rows, columns) > MAX_SIDE:
            raise self._error(
                f"the picture is {columns}x{rows}, and each side must be {MIN_SIDE} to {MAX_SIDE} pixels"
            )

    def _orient(self, frame: Frame) -> Frame:
        return orient(frame, self._settings)


class Recording(Source):
    """A source with an end, which `source.loop` joins to its beginning while time runs on."""

    _eager = False
    """Whether a picture is made even if it is passed over, so that its damage is found."""

    def _shots(self, gate: FrameGate) -> LazyFrames:
        try:
            with closing(self._passes()) as shots:
                for t, decode in shots:
                    if self._closed:
                        return
                    if shot := self._admit(gate, t, decode, eager=self._eager):
                        yield shot
        except SourceError:
            yield from gate.remainder()
            raise
        yield from gate.remainder()

    def _passes(self) -> LazyFrames:
        start = 0.0
        while True:
            t = 0.0
            with closing(self._play()) as shots:
                for t, decode in shots:
                    yield start + t, decode
            if not self._settings.loop:
                return
            start += t + 1 / (self.fps or CAMERA_FPS)

    @abstractmethod
    def _play(self) -> LazyFrames:
        """Yield one pass, from time 0."""


def orient(frame: Frame, settings: SourceSettings) -> Frame:
    frame = turn(frame, settings.rotate // 90) if settings.rotate else frame
    return flip(frame, settings.flip_horizontal, settings.flip_vertical)


def turn(frame: Frame, quarters: int) -> Frame:
    """Turn a frame clockwise."""
    frame = replace(frame, pixel_aspect=1 / frame.pixel_aspect) if quarters % 2 else frame
    return _each_plane(frame, cv2.rotate, _TURNS[quarters % 4]) if quarters % 4 else frame


def flip(frame: Frame, horizontal: bool, vertical: bool) -> Frame:
    frame = _each_plane(frame, cv2.flip, 1) if horizontal else frame
    return _each_plane(frame, cv2.flip, 0) if vertical else frame


def _each_plane(frame: Frame, change: Callable[..., object], how: int) -> Frame:
    planes: dict[str, Bytes | None] = {"y": frame.y, "u": frame.u, "v": frame.v}
    changed: dict[str, Any] = {name: change(p, how) for name, p in planes.items() if p is not None}
    return replace(frame, **changed)
