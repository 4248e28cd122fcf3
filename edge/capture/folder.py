"""Folders of frames."""

import re
from functools import partial
from pathlib import Path

import av

from edge.capture.decoding import SIZE_LIMIT, Converter, packet_of
from edge.capture.source import Recording, Shots
from edge.frame import Frame
from edge.settings.source import MAX_SIDE
from edge.settings.source import Source as SourceSettings

FOLDER_FPS = 25
CODECS = {
    ".jpg": "mjpeg",
    ".jpeg": "mjpeg",
    ".png": "png",
    ".bmp": "bmp",
    ".tif": "tiff",
    ".tiff": "tiff",
    ".webp": "webp",
    ".pgm": "pgm",
    ".ppm": "ppm",
}


def list_pictures(folder: Path) -> list[Path]:
    """The pictures in a folder, with frame2 before frame10. Hidden and other files are left out."""
    pictures = (p for p in folder.iterdir() if p.suffix.lower() in CODECS and not p.name.startswith("."))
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
            raise self._error(f"holds no pictures ({' '.join(CODECS)}){hint}")
        self.fps = settings.fps or FOLDER_FPS
        self.duration_s = len(self.files) / self.fps
        self._converter = Converter()
        self._decoders: dict[str, av.VideoCodecContext] = {}
        self._unreadable: list[Path] = []

    def file_at(self, t: float) -> Path:
        """The file that the frame of this time came from."""
        return self.files[round(t * self.fps) % len(self.files)]

    def _play(self) -> Shots:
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
            (picture,) = self._decoder(file).decode(packet_of(file.read_bytes()))
        except (OSError, av.FFmpegError, ValueError):
            self._unreadable.append(file)
            self._decoders.clear()
            if self._strict:
                self._report_unreadable()
            return None
        return self._converter.frame(picture, t)

    def _decoder(self, file: Path) -> av.VideoCodecContext:
        """One decoder serves every file of a kind, since probing each would decode it twice."""
        codec = CODECS[file.suffix.lower()]
        if codec not in self._decoders:
            decoder = av.CodecContext.create(codec, "r")
            assert isinstance(decoder, av.VideoCodecContext)
            decoder.thread_count = 1
            decoder.options = {**SIZE_LIMIT, "err_detect": "explode"}
            self._decoders[codec] = decoder
        return self._decoders[codec]
