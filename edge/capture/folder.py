"""Folders of frames."""

import re
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from edge.capture.decoding import SIZE_LIMIT, Converter, packet_of
from edge.capture.source import LazyFrames, Recording
from edge.frame import Frame
from edge.settings.source import MAX_SIDE
from edge.settings.source import Source as SourceSettings

FOLDER_FPS = 25
SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_JPEG_START = b"\xff\xd8"


def list_pictures(folder: Path) -> list[Path]:
    """The pictures in a folder, with frame2 before frame10. Hidden and other files are left out."""
    pictures = (p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))
    return sorted(pictures, key=_natural_order)


def frame_number(path: Path) -> int | None:
    """The last number in a file's name: 123 for in000123.jpg."""
    numbers = re.findall(r"[0-9]+", path.stem)
    return int(numbers[-1]) if numbers else None


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


class Folder(Recording):
    fps: float
    _eager = True

    def __init__(self, path: Path, settings: SourceSettings, *, strict: bool = False) -> None:
        """A damaged file is an error at once if `strict`, and otherwise after the rest has played."""
        super().__init__(str(path), settings)
        self.path = path
        self._strict = strict
        try:
            self.files = list_pictures(path)
        except OSError as error:
            raise self._error(f"cannot be read: {error.strerror}") from None
        if not self.files:
            hint = f"; did you mean {path / 'input'}?" if (path / "input").is_dir() else ""
            raise self._error(f"holds no pictures ({' '.join(SUFFIXES)}){hint}")
        self.fps = settings.fps or FOLDER_FPS
        self.duration_s = len(self.files) / self.fps
        self._converter = Converter()
        self._jpeg = av.CodecContext.create("mjpeg", "r")
        self._jpeg.thread_count = 1
        self._jpeg.options = {**SIZE_LIMIT, "err_detect": "explode"}
        self._unreadable: list[Path] = []

    def file_at(self, t: float) -> Path:
        """The file that the frame of this time came from."""
        return self.files[round(t * self.fps) % len(self.files)]

    def _play(self) -> LazyFrames:
        for index, file in enumerate(self.files):
            yield index / self.fps, partial(self._read, file)
        self._report_unreadable()

    def _report_unreadable(self) -> None:
        if self._unreadable:
            first, *others = self._unreadable
            raise self._error(
                f"{first.name} is damaged, unreadable, or larger than {MAX_SIDE}x{MAX_SIDE}"
                + (f", as are {len(others)} more" if others else "")
            )

    def _read(self, file: Path, t: float) -> Frame | None:
        try:
            data = file.read_bytes()
            frame = self._read_jpeg(data, t) if data.startswith(_JPEG_START) else _read_other(data, t)
        except (OSError, av.FFmpegError, cv2.error):
            frame = None
        if frame is None:
            self._unreadable.append(file)
            if self._strict:
                self._report_unreadable()
        return frame

    def _read_jpeg(self, data: bytes, t: float) -> Frame | None:
        """FFmpeg hands over a JPEG's own planes, which OpenCV would turn into BGR."""
        pictures = self._jpeg.decode(packet_of(data))
        return self._converter.frame(pictures[0], t) if pictures else None


def _read_other(data: bytes, t: float) -> Frame | None:
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR)
    if picture is None:
        return None
    if picture.ndim == 2:
        return Frame(np.asarray(picture, np.uint8), None, None, t)
    y, v, u = (np.asarray(plane, np.uint8) for plane in cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb)))
    return Frame(y, u, v, t)
