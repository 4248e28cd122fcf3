"""The last minute of video, in memory.

The camera's own packets cost nothing to keep. They show the privacy areas too, so each is held with what it
takes to black those out. Where there are no such packets, or they would not fit, frames are encoded instead.
"""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from edge.capture.tap import Coded
from edge.occupancy.events import Report
from edge.outputs.contract import Moment
from edge.outputs.pictures import is_withheld
from edge.outputs.recording.encoder import Encoder
from edge.outputs.recording.picture import clip_picture
from edge.outputs.recording.privacy import follows_the_scene
from edge.settings.schema import Settings

KEPT_S = 60
MOST_BYTES = 48_000_000
"""A minute at 6 Mbit/s. With the 16 MB that encoding may add, it suits a board of 512 MB."""
MAX_FRAMES = 1 << 30
"""x264 counts frames in a signed 32-bit integer, so an encoder is replaced before that overflows."""
_LONGEST_GROUP_S = 65
"""Smart codecs send a key frame once a minute."""
_SILENCE_S = 5
_RETRY_S = 600
"""A stream that did not fit is tried again after this long, since the noise of a night passes."""
_MOST_RECENT = 32


class Held(NamedTuple):
    coded: Coded
    report: Report
    settings: Settings
    own: bool = False
    """Whether it was encoded here, upright and with the privacy areas black."""
    hidden: bool = False
    """Whether it may only be decoded, and not shown: where the privacy areas lie in it was never checked."""
    fit: bool = True
    """Whether it may go into a clip as it is."""

    def goes_with(self, other: "Held") -> bool:
        """Whether both can be copied into one clip."""
        assert self.coded.coding and other.coded.coding
        alike = self.own == other.own and self.coded.coding.shape == other.coded.coding.shape
        return self.fit and other.fit and alike


class PreRollBuffer:
    def __init__(self, most_bytes: float = MOST_BYTES) -> None:
        self.encoding = True
        """Whether the latest frame was encoded, for want of the camera's packets."""
        self._most_bytes = most_bytes
        self._groups: deque[list[Held]] = deque()
        """Groups of pictures: each begins with a key frame."""
        self._bytes = 0
        self._encoder: Encoder | None = None
        self._latest: Moment | None = None
        self._join_from = self._withheld_until = self._heard_at = -math.inf
        self._interrupted = False
        self._recent: dict[float, Report] = {}

    def add(self, moment: Moment, packets: Iterable[Coded] = (), *, stay: bool = False) -> list[Held]:
        """Take a frame and the packets up to it. Returns what is new. With `stay`, encoding does not end."""
        t, new = moment.frame.t, []
        self._note(moment)
        for coded in packets:
            if self.encoding and coded.key and coded.t >= self._join_from and not stay:
                new += self.stop()
                self.encoding = False
            if not self.encoding:
                new += self._keep([self._held(coded, moment)])
                self._heard_at = t
        self._latest = moment
        while len(self._groups) > 1 and self._groups[1][0].coded.t <= t - KEPT_S:
            self._bytes -= sum(len(held.coded.data) for held in self._groups.popleft())
        if self.encoding:
            return new + self._encode(moment)
        self._check_camera(t)
        return new

    def stop(self) -> list[Held]:
        """Empty the encoder. What the buffer holds stays, and a later frame adds to it."""
        encoder, self._encoder = self._encoder, None
        return self._keep_own(encoder.close()) if encoder else []

    def interrupt(self) -> None:
        """No packet from before the next frame may be kept."""
        self.encoding = self._interrupted = True

    def clear(self) -> None:
        self.interrupt()
        self._groups.clear()
        self._bytes, self._encoder, self._latest = 0, None, None

    def since(self, t: float) -> list[Held]:
        """From the first group that reaches this time, or else the last: an earlier outage is left out."""
        groups = list(self._groups)
        reaching = (number for number, group in enumerate(groups) if any(held.coded.t >= t for held in group))
        return [held for group in groups[next(reaching, -1) :] for held in group]

    def _note(self, moment: Moment) -> None:
        t, latest = moment.frame.t, self._latest
        if self._interrupted:
            self._join_from, self._interrupted = max(self._join_from, t), False
        if is_withheld(moment.report, moment.settings) or (
            latest and is_withheld(latest.report, latest.settings)
        ):
            self._withheld_until = t
        # A packet may come some frames after its own, behind a picture that it refers to.
        self._recent[round(t, 6)] = moment.report
        if len(self._recent) > _MOST_RECENT:
            del self._recent[next(iter(self._recent))]

    def _held(self, coded: Coded, moment: Moment) -> Held:
        settings, source = moment.settings, moment.settings.source
        own_report = self._recent.get(round(coded.t, 6))
        withheld = is_withheld(own_report, settings) if own_report else coded.t < self._withheld_until
        # A frame that was passed over may have caught a jolt of the camera.
        hidden = not own_report and (withheld or follows_the_scene(settings))
        changed = settings.privacy or source.rotate or source.flip_horizontal or source.flip_vertical
        fit = bool(coded.coding and coded.coding.playable and coded.whole and not (changed or withheld))
        return Held(coded, own_report or moment.report, settings, hidden=hidden, fit=fit)

    def _check_camera(self, t: float) -> None:
        """Go over to encoding if its packets take too much room, have stopped, or bring no key frame."""
        too_large = self._bytes > self._most_bytes
        if too_large or t - self._heard_at > _SILENCE_S or t - self._groups[-1][0].coded.t > _LONGEST_GROUP_S:
            self.encoding, self._join_from = True, t + too_large * _RETRY_S

    def _encode(self, moment: Moment) -> list[Held]:
        picture, encoder, t = clip_picture(moment), self._encoder, moment.frame.t
        spent = encoder and (encoder.shape != picture.shape[:2] or encoder.frames >= MAX_FRAMES)
        earlier = self.stop() if spent else []
        fps = moment.settings.detector.max_fps
        self._encoder = self._encoder or Encoder(picture.shape[0], picture.shape[1], fps)
        self._join_from = max(self._join_from, math.nextafter(t, math.inf))
        return earlier + self._keep_own(self._encoder.encode(picture, t))

    def _keep_own(self, packets: list[Coded]) -> list[Held]:
        assert self._latest
        _, report, settings = self._latest
        return self._keep([Held(coded, report, settings, own=True) for coded in packets])

    def _keep(self, new: list[Held]) -> list[Held]:
        for held in new:
            if held.coded.key:
                self._groups.append([])
            self._groups[-1].append(held)
            self._bytes += len(held.coded.data)
        return new
