"""The files that `analyze` writes. None is touched before there is a frame to put in it."""

from pathlib import Path
from typing import TextIO

import cv2

from edge.capture import Source
from edge.capture.folder import Folder, frame_number
from edge.frame import Bytes, Frame
from edge.occupancy.events import Report
from edge.outputs.pictures import film, frame_of, make_picture, withheld_picture
from edge.outputs.pictures.convert import to_bgr
from edge.outputs.pictures.overlays import mask_at
from edge.pipeline.pipeline import Pipeline
from edge.replay.paths import writing
from edge.settings.schema import Settings


class Output:
    def __init__(self, path: Path, source: Source, pipeline: Pipeline, settings: Settings) -> None:
        self.path, self._source, self._pipeline, self._settings = path, source, pipeline, settings
        self._started = False

    def add(self, frame: Frame, report: Report) -> None:
        with writing(self.path):
            if not self._started:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._start(frame)
                self._started = True
            self._add(frame, report)

    def close(self) -> None:
        if self._started:
            with writing(self.path):
                self._finish()

    def _start(self, frame: Frame) -> None:
        pass

    def _add(self, frame: Frame, report: Report) -> None:
        pass

    def _finish(self) -> None:
        pass


class Masks(Output):
    """Every frame needs a mask. A pipeline of their own makes them, so that the events stay as they are."""

    def __init__(self, path: Path, source: Source, pipeline: Pipeline, settings: Settings) -> None:
        super().__init__(path, source, Pipeline(settings, every_frame=True), settings)

    def analyse(self, frame: Frame) -> Report:
        return self._pipeline.process(frame)

    def _start(self, frame: Frame) -> None:
        self.path.mkdir(exist_ok=True)
        self._count = 0
        files = self._source.files if isinstance(self._source, Folder) else []
        numbers = [frame_number(file) for file in files]
        # Names such as times of day repeat their last number, and masks must not overwrite one another.
        usable = None not in numbers and len(set(numbers)) == len(numbers)
        self._numbers = dict(zip(files, numbers if usable else range(1, len(files) + 1), strict=True))

    def _add(self, frame: Frame, report: Report) -> None:
        self._count += 1
        source = self._source
        number = self._numbers[source.file_at(frame.t)] if isinstance(source, Folder) else self._count
        _save(self.path / f"bin{number:06d}.png", mask_at(self._pipeline.mask(), *frame.y.shape))


class Poses(Output):
    def _start(self, frame: Frame) -> None:
        self._file: TextIO = self.path.open("w")
        self._file.write("t,yaw_deg,pitch_deg\n")

    def _add(self, frame: Frame, report: Report) -> None:
        self._file.write(f"{frame.t:.3f},{report.view.yaw_deg:.3f},{report.view.pitch_deg:.3f}\n")

    def _finish(self) -> None:
        self._file.close()


class Render(Output):
    def _start(self, frame: Frame) -> None:
        fastest = self._settings.detector.max_fps
        rows, columns = frame.shape
        self._film = film.Film(self.path, columns, rows, min(self._source.fps or fastest, fastest))

    def _add(self, frame: Frame, report: Report) -> None:
        picture = make_picture(frame, report, self._settings, mask=self._pipeline.mask())
        if picture is None:
            picture = withheld_picture(*frame.shape[::-1], paused=self._settings.pictures.paused)
        self._film.add(picture, frame.t)

    def _finish(self) -> None:
        self._film.close()


class Panorama(Output):
    def _finish(self) -> None:
        # A panorama blanks its own privacy areas.
        _save(self.path, to_bgr(frame_of(self._pipeline.panorama().picture())))


OUTPUTS = {"--masks": Masks, "--poses": Poses, "--render": Render, "--panorama": Panorama}


def _save(path: Path, picture: Bytes) -> None:
    path.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())
