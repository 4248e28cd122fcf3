"""Decides what the head does: a report in, an aim out. It does no I/O and reads no clock."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from edge.head import moves
from edge.head.axis import STOP_KEPT_S, AstrayError, StalledError
from edge.head.contract import Aim, HeadError, Link, PictureError
from edge.head.follow import follow
from edge.head.learning import learn
from edge.head.patrol import Rounds, patrol
from edge.head.response import Calibration
from edge.head.rig import Manoeuvre, Rig
from edge.occupancy.events import Report
from edge.pantilt.pose.commanded import Commanded
from edge.settings.schema import Settings

Health = Literal["ok", "jammed", "silent"]
_ARRIVED_DEG = 1.0
_AT_LIMIT_DEG = 0.5
_UNSEEN_S = 20
"""How long a mode waits after the picture showed too little to steer by."""


@dataclass(frozen=True, eq=False)
class Errand:
    """A look at a view, as yaw and pitch from home, or without one a sweep."""

    view: tuple[float, float] | None = None


class Step(NamedTuple):
    aim: Aim | None
    """None if the last one stands."""
    commanded: Commanded
    attentive: bool
    """Whether the next frame must be analysed."""


class Pilot:
    def __init__(self, settings: Settings, calibration: Calibration) -> None:
        self.rig = Rig(settings, calibration)
        self.finished: list[tuple[Errand, str]] = []
        """Errands that have ended, each with why it failed or "". The caller empties it."""
        self._rounds = Rounds(self.rig)
        self._errand: Errand | None = None
        self._manoeuvre: Manoeuvre | None = None
        self._jam = ""
        self._retry_at = -math.inf
        self._linger = False
        self._sent = self._pushes()

    @property
    def health(self) -> tuple[Health, str]:
        return ("jammed", self._jam) if self._jam else ("ok", "the head turns as it is told")

    def configure(self, settings: Settings) -> None:
        old, self.rig.settings = self.rig.settings, settings
        if old.head.mode != settings.head.mode:
            self._retry_at, self._linger = -math.inf, False
            if not self._errand:
                self.abandon("")

    def begin(self, errand: Errand) -> None:
        """It takes the place of any other, unless it is refused with HeadError."""
        if errand.view:
            self._check_range(errand.view)
        self.abandon("a later command took its place")
        self._errand = errand

    def abandon(self, why: str) -> None:
        """End whatever the head is doing. The next step halts it."""
        self.rig.halt()
        self._end(why)

    def step(self, report: Report, link: Link) -> Step:
        rig = self.rig
        rig.see(report, link)
        if link.fault:
            self._pardon()  # Whatever seemed a jam was this.
        if obstacle := link.fault or _blindness(report):
            self.abandon(obstacle)
        elif link.ready:
            if rig.settings.head.mode != "still":
                self._rounds.update()
            self._advance()
        sent, self._sent = self._sent, self._pushes()
        aim = Aim(*(axis.remaining for axis in rig.axes)) if sent != self._sent else None
        return Step(aim, rig.commanded, rig.attentive or rig.busy)

    def _pardon(self) -> None:
        self._jam, self._retry_at = "", -math.inf
        for axis in self.rig.axes:
            axis.forget_stops()

    def _pushes(self) -> list[tuple[float, object]]:
        return [(axis.pushed_until, axis.strokes[-1:]) for axis in self.rig.axes]

    def _advance(self) -> None:
        rig = self.rig
        if not self._manoeuvre:
            if not self._errand and (rig.settings.head.mode == "still" or rig.t < self._retry_at):
                return
            self._manoeuvre = self._run(self._errand) if self._errand else self._roam()
            for axis in rig.axes:
                axis.trust()
        try:
            if stall := self._stall():
                self._manoeuvre.throw(stall)
            else:
                next(self._manoeuvre)
        except StopIteration:
            self._end("")
        except AstrayError as error:
            # The camera was mounted anew, or its picture turned. Learning starts again with the next frame.
            for axis in rig.axes:
                axis.halt()
                axis.response, axis.strokes = None, ()
            self._manoeuvre = None
            if self._jam == str(error):
                self._fail(error)
            self._jam = str(error)
        except PictureError as error:
            self._retry_at = rig.t + _UNSEEN_S
            self.abandon(str(error))
        except HeadError as error:
            self._fail(error)

    def _stall(self) -> StalledError | None:
        """If an axis has stalled, halt the head and keep it from pushing there again."""
        rig = self.rig
        try:
            for axis in rig.axes:
                axis.check()
        except StalledError as stall:
            if not rig.report.view.sure:
                raise PictureError("the picture does not show where the head points") from None
            rig.halt()
            stalled, self._jam = stall.axis, str(stall)
            stalled.note_stop(stall.lost_deg)
            if rig.link.position:
                # A servo would go on straining for the place that it was sent to.
                speed = rig.top_speed(stalled)
                stalled.turn(-math.copysign(speed, stall.lost_deg), abs(stall.lost_deg) / speed)
            stalled.strokes = ()
            stalled.trust()
            return stall
        if any(axis.obeying for axis in rig.axes) and not any(axis.stuck for axis in rig.axes):
            self._jam = ""
        return None

    def _fail(self, error: HeadError) -> None:
        self.rig.halt()
        self._jam, self._retry_at = str(error), self.rig.t + (0 if self._errand else STOP_KEPT_S)
        self._end(str(error))

    def _end(self, why: str) -> None:
        if self._errand:
            self.finished.append((self._errand, why))
            self._linger = True
        self._errand = self._manoeuvre = None

    def _learn(self) -> Manoeuvre:
        rig = self.rig
        free = [axis for axis in rig.axes if not axis.locked]
        if rig.busy:
            yield from moves.settle(rig)
        for axis in free:
            if not axis.response:
                yield from learn(rig, axis)
        if free and not any(axis.response for axis in free):
            raise HeadError("the head does not move: it is jammed, has no power, or carries another camera")
        for axis in free:
            if not axis.response:
                axis.stuck = True
                self._jam = f"the head does not {axis.name}; if it cannot, set {axis.setting} = [0, 0]"

    def _run(self, errand: Errand) -> Manoeuvre:
        rig, start = self.rig, self.rig.report.view
        for axis in rig.axes:
            axis.forget_stops()
        yield from self._learn()
        if not errand.view:
            yield from moves.sweep(rig)
        place = rig.angles_of_view(*errand.view or (start.yaw_deg, start.pitch_deg))
        yield from moves.visit(rig, place)
        for axis, angle in zip(rig.axes, place, strict=True):
            if axis.locked or (miss := abs(angle - axis.angle)) <= _ARRIVED_DEG:
                continue
            if not axis.response:
                raise HeadError(self._jam)
            stopped = abs(axis.within_reach(angle) - angle) > _AT_LIMIT_DEG
            raise (
                StalledError(axis) if stopped else HeadError(f"the head's {axis.name} stays {miss:.1f}° off")
            )

    def _roam(self) -> Manoeuvre:
        rig, start = self.rig, self.rig.report.view
        if not all(axis.response or axis.locked for axis in rig.axes):
            yield from self._learn()
            yield from moves.visit(rig, rig.angles_of_view(start.yaw_deg, start.pitch_deg))
        if rig.settings.head.mode == "patrol":
            yield from patrol(rig, self._rounds, linger=self._linger)
        else:
            yield from follow(rig, self._rounds)

    def _check_range(self, view: tuple[float, float]) -> None:
        for axis, angle in zip(self.rig.axes, self.rig.angles_of_view(*view), strict=True):
            low, high = axis.limits
            if not axis.locked and not low - _AT_LIMIT_DEG <= angle <= high + _AT_LIMIT_DEG:
                raise HeadError(
                    f"that takes a {axis.name} of {angle:.0f}°; {axis.setting} is [{low:g}, {high:g}]"
                )


def _blindness(report: Report) -> str:
    if report.tracking != "ok":
        return f"the camera does not know where it points (tracking is {report.tracking})"
    if report.dark or report.tamper:
        return "the picture is dark or covered, so the head cannot be steered"
    return ""
