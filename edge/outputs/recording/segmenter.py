"""Decides which stretches of video become clips. The disk is left to `to_disk`."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from edge.errors import InputError
from edge.frame import Bytes
from edge.occupancy.events import Event
from edge.outputs.contract import Moment
from edge.outputs.pictures import PAUSED, encode_jpeg, make_picture, withheld_picture
from edge.outputs.recording.library import Clip, Library, new_name
from edge.outputs.recording.preroll import Fragment, PreRollBuffer
from edge.outputs.recording.privacy import Covered, covered
from edge.outputs.recording.writer import ClipWriter
from edge.runtime.clock import boot_id, uptime_s
from edge.settings.schema import Settings
from edge.settings.source import MIN_SIDE

LONGEST_SIDE = 640
POSTER_WIDTH = 240
LONGEST_S = 120
"""A clip ends this long after its alert, even if movement goes on."""
_NOTICING_S = 3


@dataclass
class _Take:
    writer: ClipWriter
    until: float
    limit: float


class ClipSegmenter:
    """One thread owns it, but any may call `alert` and read `name`."""

    def __init__(self, library: Library, to_disk: Callable[[Callable[[], object]], None]) -> None:
        self._library, self._to_disk = library, to_disk
        self._preroll: PreRollBuffer | None = None
        self._covered: Covered = frozenset()
        self._needed: Covered = frozenset()
        self._take: _Take | None = None
        self._saves: list[Future[str]] = []
        self._paused = False
        self._naming = threading.Lock()
        self._alerts: list[Event] = []
        self.name: str | None = None
        """That of the clip which is under way, or about to begin."""

    def use(self, settings: Settings) -> None:
        """Video from before a new privacy area, or before a pause, must not become a clip."""
        self._needed, self._paused = covered(settings), settings.pictures.paused
        if self._paused:
            self._take_alerts()
        if self._paused or not self._needed <= self._covered:
            self.pause()
            self._preroll = None

    def alert(self, event: Event) -> str:
        """Takes effect with the next frame. Returns the name of the clip that will show it."""
        with self._naming:
            self._alerts.append(event)
            self.name = self.name or new_name(time.time())
            return self.name

    def save(self, outcome: Future[str]) -> None:
        """Keep all that the buffer holds. The outcome is the clip's name."""
        self._saves.append(outcome)
        if not (self._preroll and self._preroll.running):
            self._serve_saves()

    def add(self, moment: Moment) -> None:
        if self._paused or moment.settings.pictures.paused:
            return
        if (hidden := covered(moment.settings)) != self._needed:
            return  # It was waiting while the privacy areas changed.
        picture, t = _picture(moment), moment.frame.t
        preroll = self._preroll_for(picture, hidden, moment.settings.detector.max_fps)
        self._latest, self._epoch = moment, uptime_s() - t
        self._extend(preroll, preroll.add(picture, t, moment.report.view, cut=bool(self._saves)))
        self._serve_saves()
        self._direct(preroll, moment)

    def pause(self) -> None:
        """No frames are coming. Finish the clip, and keep the buffer for saving."""
        if self._preroll:
            self._extend(self._preroll, self._preroll.stop())
        self._end()
        self._serve_saves()

    def _preroll_for(self, picture: Bytes, hidden: Covered, fps: float) -> PreRollBuffer:
        preroll = self._preroll
        if not (preroll and preroll.shape == picture.shape[:2] and hidden <= self._covered):
            self.pause()
            preroll = self._preroll = PreRollBuffer(picture.shape[0], picture.shape[1], fps)
        elif hidden != self._covered:
            self.pause()  # A clip under way is marked as covering the area that has been removed.
        self._covered = hidden
        return preroll

    def _direct(self, preroll: PreRollBuffer, moment: Moment) -> None:
        """Start a clip at an alert, and keep it going while an occupant moves."""
        t, after_s = moment.frame.t, moment.settings.recording.after_s
        if alerts := self._take_alerts():
            take = self._take = self._take or self._begin(preroll, alerts[0])
            take.until, take.limit = t + after_s, max(take.limit, t + after_s)
        elif self._take and any(track.confirmed and track.still_s < 1 for track in moment.report.tracks):
            self._take.until = min(t + after_s, self._take.limit)

    def _take_alerts(self) -> list[Event]:
        with self._naming:
            alerts, self._alerts = self._alerts, []
        return alerts

    def _begin(self, preroll: PreRollBuffer, alert: Event) -> _Take:
        t, settings = self._latest.frame.t, self._latest.settings
        zone = settings.zones.get(alert.zone or "")
        rules = zone.rules(settings.occupancy) if zone else settings.occupancy
        # The cause may have been in the room for an hour. Only the time it took to count here matters.
        longest_s = rules.confirm_after_s + _NOTICING_S
        noticing_s = longest_s if alert.type == "count" else min(alert.lasted_s or 0, longest_s)
        before = preroll.since(t - noticing_s - settings.recording.before_s)
        title = "Another arrival" if alert.type == "count" else alert.type.capitalize()
        title += f": {alert.zone}" if zone else ""
        writer = self._writer(title, before[0].start if before else preroll.open_since, self.name)
        self._to_disk(partial(writer.write, preroll.header, before))
        return _Take(writer, t, t + LONGEST_S)

    def _extend(self, preroll: PreRollBuffer, fragments: Sequence[Fragment]) -> None:
        if self._take and fragments:
            self._to_disk(partial(self._take.writer.write, preroll.header, fragments))
            if fragments[-1].end > self._take.until:
                self._end(unless_awaited=True)

    def _end(self, *, unless_awaited: bool = False) -> None:
        """An alert that waits has been told this clip's name. If the clip must end, it gets another too."""
        with self._naming:
            if self._alerts and (unless_awaited or not self._take):
                return
            self.name = new_name(time.time()) if self._alerts else None
        if self._take:
            self._to_disk(self._take.writer.finish)
        self._take = None

    def _serve_saves(self) -> None:
        while self._saves:
            outcome, preroll = self._saves.pop(), self._preroll
            if preroll and preroll.fragments:
                writer = self._writer("Saved minute", preroll.fragments[0].start)
                self._to_disk(partial(_save, writer, preroll.header, list(preroll.fragments), outcome))
            else:
                outcome.set_exception(InputError(PAUSED if self._paused else "there is no video to save yet"))

    def _writer(self, title: str, start: float, name: str | None = None) -> ClipWriter:
        poster = make_picture(*self._latest, max_width=POSTER_WIDTH, layers=("tracks",))
        began_s = self._epoch + start
        date = time.time() - (uptime_s() - began_s)
        clip = Clip(time=date, boot=boot_id(), uptime_s=began_s, title=title, covered=self._covered)
        jpeg = encode_jpeg(withheld_picture(POSTER_WIDTH, 180) if poster is None else poster)
        return ClipWriter(self._library, name or new_name(date), clip, self._latest.settings, jpeg)


def _picture(moment: Moment) -> Bytes:
    """Nothing is drawn on it, or a replay would detect the drawing."""
    rows, columns = moment.frame.shape
    # A narrow strip stays long, since no source may be thinner than MIN_SIDE, and a clip is one in a replay.
    width = min(columns, round(columns * LONGEST_SIDE / max(rows, columns)))
    width = max(width, math.ceil(columns * MIN_SIDE / min(rows, columns)))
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
