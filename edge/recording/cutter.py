"""Decides which stretches of video become clips. One thread owns it; the disk is left to `to_disk`."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from edge.errors import InputError
from edge.events import Event
from edge.frame import Bytes
from edge.pictures import encode_jpeg, make_picture, withheld_picture
from edge.recording.library import Clip, Library
from edge.recording.privacy import Covered, covered
from edge.recording.reel import Fragment, Reel
from edge.recording.writer import ClipWriter
from edge.service.outputs import Moment

LONGEST_SIDE = 640
POSTER_WIDTH = 240
LONGEST_S = 120
"""A clip ends this long after its alert, even if movement goes on."""


@dataclass
class _Take:
    writer: ClipWriter
    until: float
    limit: float


class Cutter:
    def __init__(self, library: Library, to_disk: Callable[[Callable[[], object]], None]) -> None:
        self._library, self._to_disk = library, to_disk
        self._reel: Reel | None = None
        self._covered: Covered = frozenset()
        self._take: _Take | None = None
        self._saves: list[Future[str]] = []
        self._alerts: list[Event] = []

    def alert(self, event: Event) -> None:
        """Takes effect with the next frame."""
        self._alerts.append(event)

    def save(self, outcome: Future[str]) -> None:
        """Keep all that the reel holds. The outcome is the clip's name."""
        self._saves.append(outcome)
        if not (self._reel and self._reel.running):
            self._serve_saves()

    def add(self, moment: Moment) -> None:
        picture, t = _picture(moment), moment.frame.t
        reel = self._reel_for(picture, moment)
        self._latest, self._epoch = moment, time.time() - t
        self._extend(reel, reel.add(picture, t, moment.report.view, cut=bool(self._saves)))
        self._serve_saves()
        rules = moment.settings.recording
        if self._alerts and not self._take:
            self._begin(reel, self._alerts[0], t - rules.before_s - (self._alerts[0].lasted_s or 0))
        moving = any(track.confirmed and track.still_s < 1 for track in moment.report.tracks)
        if self._take and self._alerts:
            self._take.limit = max(self._take.limit, t + rules.after_s)
        if self._take and (self._alerts or moving):
            self._take.until = min(t + rules.after_s, self._take.limit)
        self._alerts.clear()

    def pause(self) -> None:
        """No frames are coming. Finish the clip, and keep the reel for saving."""
        if self._reel and self._reel.running:
            self._extend(self._reel, self._reel.stop())
        self._end()
        self._serve_saves()

    def _reel_for(self, picture: Bytes, moment: Moment) -> Reel:
        """A change of the privacy areas starts a new reel, so no new clip holds a picture from before."""
        reel, now = self._reel, covered(moment.settings)
        if not (reel and reel.running and reel.shape == picture.shape[:2] and now == self._covered):
            self.pause()
            reel = self._reel = Reel(picture.shape[0], picture.shape[1], moment.settings.detector.max_fps)
            self._covered = now
        return reel

    def _begin(self, reel: Reel, alert: Event, since: float) -> None:
        t, before = self._latest.frame.t, reel.since(since)
        place = "" if alert.zone in (None, "all") else f" in {alert.zone}"
        writer = self._writer(alert.type.capitalize() + place, before[0].start if before else reel.open_since)
        self._take = _Take(writer, t, t + LONGEST_S)
        self._to_disk(partial(writer.write, reel.header, before))

    def _extend(self, reel: Reel, fragments: Sequence[Fragment]) -> None:
        if self._take and fragments:
            self._to_disk(partial(self._take.writer.write, reel.header, fragments))
            if fragments[-1].end > self._take.until:
                self._end()

    def _end(self) -> None:
        if self._take:
            self._to_disk(self._take.writer.finish)
        self._take = None

    def _serve_saves(self) -> None:
        while self._saves:
            outcome, reel = self._saves.pop(), self._reel
            if reel and reel.fragments:
                writer = self._writer("Saved minute", reel.fragments[0].start)
                self._to_disk(partial(_save, writer, reel.header, list(reel.fragments), outcome))
            else:
                outcome.set_exception(InputError("there is no video to save yet"))

    def _writer(self, title: str, start: float) -> ClipWriter:
        poster = make_picture(*self._latest, max_width=POSTER_WIDTH, layers=("tracks",))
        clip = Clip(time=self._epoch + start, title=title, covered=self._covered)
        jpeg = encode_jpeg(withheld_picture(POSTER_WIDTH, 180) if poster is None else poster)
        return ClipWriter(self._library, clip, self._latest.settings, jpeg)


def _picture(moment: Moment) -> Bytes:
    """Nothing is drawn on it, or a replay would detect the drawing."""
    rows, columns = moment.frame.y.shape
    width = min(columns, round(columns * LONGEST_SIDE / max(rows, columns)))
    picture = make_picture(*moment, max_width=width, layers=())
    if picture is None:
        picture = withheld_picture(width, round(rows * width / columns))
    return picture[: picture.shape[0] & ~1, : picture.shape[1] & ~1]


def _save(writer: ClipWriter, header: bytes, fragments: Sequence[Fragment], outcome: Future[str]) -> None:
    writer.write(header, fragments)
    writer.finish()
    if writer.problem:
        outcome.set_exception(InputError(f"the minute was not saved in full: {writer.problem}"))
    else:
        outcome.set_result(writer.name)
