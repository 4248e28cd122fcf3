"""Decides which stretches of video become clips, and which of those are copied. `to_disk` does the work."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

from edge.capture.tap import Coded
from edge.errors import InputError
from edge.occupancy.events import Event
from edge.outputs.contract import Moment
from edge.outputs.pictures import PAUSED, encode_jpeg, make_picture, withheld_picture
from edge.outputs.recording.library import Clip, Library, new_name
from edge.outputs.recording.preroll import KEPT_S, MOST_BYTES, Held, PreRollBuffer
from edge.outputs.recording.privacy import Covered, covered, follows_the_scene
from edge.outputs.recording.replay import replay_settings
from edge.outputs.recording.transcoder import Transcoder
from edge.outputs.recording.writer import ClipWriter
from edge.runtime.clock import boot_id, uptime_s
from edge.settings.schema import Settings

POSTER_WIDTH = 240
LONGEST_S = 120
"""A clip ends this long after its alert, even if movement goes on."""
MOST_OWED_BYTES = 80_000_000
"""The most video that may wait for a slow disk or encoder."""
_NOTICING_S = 3
_HAND_OVER_S = 1
_STIRRING_S = 2


@dataclass
class _Take:
    writer: ClipWriter
    title: str
    copies: Held | None
    """What the clip began with, if it is copied."""
    until: float = -math.inf
    limit: float = -math.inf
    waiting: list[Held] = field(default_factory=list)


class ClipSegmenter:
    """One thread owns it, but any may call `alert`, and read `name` and `watching`."""

    def __init__(self, library: Library, to_disk: Callable[[Callable[[], object]], None]) -> None:
        self._library, self._to_disk = library, to_disk
        # The longest clip must fit on the disk.
        self._preroll = PreRollBuffer(min(MOST_BYTES, library.most_bytes * KEPT_S / (KEPT_S + LONGEST_S)))
        self._covered: Covered = frozenset()
        self._settings: Settings | None = None
        self._latest: Moment | None = None
        self._take: _Take | None = None
        self._paused = False
        self._stirred_at = -math.inf
        self._handed_bytes = self._written_bytes = 0
        self._naming = threading.Lock()
        self._alerts: list[Event] = []
        self.name: str | None = None
        """That of the clip which is under way, or about to begin."""
        self.watching = False
        """Whether the frames that the pipeline passes over would be missed."""

    def use(self, settings: Settings) -> None:
        """Video from before a new privacy area, or before a pause, must not become a clip."""
        needed, self._paused, self._settings = covered(settings), settings.pictures.paused, settings
        if self._paused:
            self._take_alerts()
        if self._paused or (self._latest and needed != self._covered):
            # Also if an area is removed, since a clip under way is marked as covering it.
            self.pause()
            self._preroll.interrupt()
            if self._paused or not needed <= self._covered:
                self._preroll.clear()
                self._latest = None
        self._covered = needed

    def alert(self, event: Event) -> str:
        """Takes effect with its frame. Returns the name of the clip that will show it."""
        with self._naming:
            self._alerts.append(event)
            self.name = self.name or new_name(time.time())
            return self.name

    def save(self, outcome: Future[str]) -> None:
        """Keep the last minute. The outcome is the clip's name."""
        start = self._latest.frame.t - KEPT_S if self._latest else math.inf
        if take := self._open("Saved minute", start):
            self._hand_over(take)
            self._to_disk(partial(_finish_saving, take.writer, outcome))
        else:
            outcome.set_exception(InputError(PAUSED if self._paused else "there is no video to save yet"))

    def add(self, moment: Moment, packets: Iterable[Coded] = ()) -> None:
        """Take a frame, and the camera's packets up to it."""
        settings, t = moment.settings, moment.frame.t
        stale = settings is not self._settings and covered(settings) != self._covered
        if self._paused or settings.pictures.paused or stale:
            self._preroll.interrupt()
            return
        self._latest, self._epoch = moment, uptime_s() - t
        copying_own = bool(self._take and self._take.copies and self._take.copies.own)
        self._extend(self._preroll.add(moment, packets, stay=copying_own))
        self._direct(moment)
        if self._take or any(track.still_s < 1 for track in moment.report.tracks):
            self._stirred_at = t
        needs_frames = self._preroll.encoding or follows_the_scene(settings)
        self.watching = needs_frames and t - self._stirred_at < _STIRRING_S

    def pause(self) -> None:
        """No frames are coming. Finish the clip, and keep the buffer for saving."""
        self._extend(self._preroll.stop())
        self._end()
        self.watching = False

    def _direct(self, moment: Moment) -> None:
        """Start a clip at an alert, and keep it going while an occupant moves."""
        t, after_s = moment.frame.t, moment.settings.recording.after_s
        if self._alerts and self._alerts[0].t <= t:
            take = self._take = self._take or self._begin(self._alerts[0], moment)
            if take:
                self._take_alerts()
                take.until, take.limit = t + after_s, max(take.limit, t + after_s)
        elif self._take and any(track.confirmed and track.still_s < 1 for track in moment.report.tracks):
            self._take.until = min(t + after_s, self._take.limit)
        if take := self._take:
            if t > take.until:
                self._end(unless_awaited=True)
            elif take.waiting and t - take.waiting[0].coded.t >= _HAND_OVER_S:
                self._hand_over(take)

    def _take_alerts(self) -> None:
        with self._naming:
            self._alerts = []

    def _begin(self, alert: Event, moment: Moment) -> _Take | None:
        t, settings = moment.frame.t, moment.settings
        zone = settings.zones.get(alert.zone or "")
        rules = zone.rules(settings.occupancy) if zone else settings.occupancy
        # The cause may have been in the room for an hour. Only the time it took to count here matters.
        longest_s = rules.confirm_after_s + _NOTICING_S
        noticing_s = longest_s if alert.type == "count" else min(alert.lasted_s or 0, longest_s)
        title = "Another arrival" if alert.type == "count" else alert.type.capitalize()
        title += f": {alert.zone}" if zone else ""
        if take := self._open(title, t - noticing_s - settings.recording.before_s, self.name):
            take.limit = t + LONGEST_S
        return take

    def _extend(self, video: list[Held]) -> None:
        for held in video:
            if not (take := self._take):
                return
            if take.copies and not take.copies.goes_with(held):
                self._go_on_anew(take, held.coded.t)
                return
            take.waiting.append(held)

    def _go_on_anew(self, old: _Take, start: float) -> None:
        """Copying has met damage, or video of another kind. The rest becomes a clip of its own."""
        with self._naming:
            name = self.name = new_name(time.time())
        self._close(old)
        if take := self._open(old.title, start, name):
            self._take, take.until, take.limit = take, old.until, old.limit

    def _end(self, *, unless_awaited: bool = False) -> None:
        """An alert that waits has been told this clip's name. If the clip must end, it gets another too."""
        with self._naming:
            if self._alerts and (unless_awaited or not self._take):
                return
            self.name = new_name(time.time()) if self._alerts else None
        if self._take:
            self._close(self._take)

    def _close(self, take: _Take) -> None:
        self._hand_over(take)
        self._to_disk(take.writer.finish)
        self._take = None

    def _open(self, title: str, start: float, name: str | None = None) -> _Take | None:
        """A clip with all the video since `start`. One that is copied begins at the key frame before."""
        video = self._preroll.since(start)
        if not (video and self._latest):
            return None
        copies = video[0] if all(map(video[0].goes_with, video)) else None
        shown = (held for held in video if held.coded.t >= start and not held.hidden)
        first, settings = copies or next(shown, video[-1]), self._latest.settings
        began_s = self._epoch + first.coded.t
        date = time.time() - (uptime_s() - began_s)
        name = name or new_name(date)
        writer = ClipWriter(
            self._library,
            name,
            Clip(time=date, boot=boot_id(), uptime_s=began_s, title=title, covered=self._covered),
            replay_settings(name, settings, first.report.view),
            _poster(self._latest),
            None if copies else Transcoder(start),
        )
        return _Take(writer, title, copies, waiting=video)

    def _hand_over(self, take: _Take) -> None:
        video, take.waiting = take.waiting, []
        size = sum(len(held.coded.data) for held in video)
        if self._handed_bytes + size - self._written_bytes > MOST_OWED_BYTES:
            self._to_disk(partial(take.writer.fail, "the disk or the encoder cannot keep up"))
        elif video:
            self._handed_bytes += size
            self._to_disk(partial(self._write, take.writer, video, size))

    def _write(self, writer: ClipWriter, video: list[Held], size: int) -> None:
        try:
            writer.write(video)
        finally:
            self._written_bytes += size


def _poster(moment: Moment) -> bytes:
    poster = make_picture(*moment, max_width=POSTER_WIDTH, layers=("tracks",))
    return encode_jpeg(withheld_picture(POSTER_WIDTH, 180) if poster is None else poster)


def _finish_saving(writer: ClipWriter, outcome: Future[str]) -> None:
    writer.finish()
    if writer.problem:
        outcome.set_exception(InputError(f"the minute was not saved in full: {writer.problem}"))
    else:
        outcome.set_result(writer.name)
