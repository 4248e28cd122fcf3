"""Asks the network for looks, and hands its answers to the tracks."""

import logging
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np

from edge.frame import Frame
from edge.pantilt.view import View
from edge.pipeline.stages import Stages
from edge.recognition import looks, weighing
from edge.recognition.attention import Attention
from edge.recognition.network import Detection
from edge.recognition.workers import Ask
from edge.settings.schema import Settings
from edge.tracking.boxes import Rect
from edge.tracking.cells import NEW, RETURNED
from edge.tracking.journey import BODY
from edge.tracking.track import Track
from edge.tracking.votes import PERSON, UNKNOWN

log = logging.getLogger(__name__)
PATIENCE_S = 0.25
"""How long a new track waits for an answer, before it counts as it would without one."""
SILENT_S = 10.0
_PLAIN_PIXELS, _PLAIN_LEVEL = 48, 40
"""What is smaller in the source's pixels, or lies in a darker or a grey picture, is too often missed."""


@dataclass(frozen=True)
class _Question:
    answer: Future[list[Detection]]
    look: looks.Look
    t: float
    stages: Stages
    view: View
    view_area: float
    boxes: dict[Track, Rect]
    """Where the tracks were, in fractions of the view."""
    subject: Track | None
    """None for a look at the whole picture."""
    plain: bool
    """Whether the subject is so plain to see that a miss speaks against it."""


class Recogniser:
    """One question is open at a time, so a slow or hung network costs nothing but its answers."""

    def __init__(self, ask: Ask) -> None:
        self.working = True
        self._ask, self._attention = ask, Attention()
        self._open: _Question | None = None
        self._unsurveyed = True
        self._allowed_at: float | None = None

    def advise(self, stages: Stages, frame: Frame, settings: Settings) -> None:
        if self._open:
            self._collect(self._open, stages, frame.t)
        registered = stages.registered
        if registered and not self._open and self._may_look(registered.view, settings, frame.t):
            self._open = self._question(stages, frame, registered.view, registered.view_area, settings)
        if self._open and self.working:
            stages.scheduler.hurry(PATIENCE_S / 3)

    def _may_look(self, view: View, settings: Settings, t: float) -> bool:
        """Not while a privacy area may be misplaced. If that lasts, no zone may go on waiting for a label."""
        anchored = any(area.anchor == "scene" for area in settings.privacy.values())
        allowed = not view.sealed and (view.sure or not anchored)
        if allowed or self._allowed_at is None:
            self._allowed_at = t
        elif t - self._allowed_at > SILENT_S:
            self._fail("the privacy areas cannot be located")
        return allowed

    def _question(
        self, stages: Stages, frame: Frame, view: View, view_area: float, settings: Settings
    ) -> _Question | None:
        t, subject = frame.t, None
        self._watch_ground(stages, t)
        if not self._attention.survey_due(t):
            subject = self._attention.choose(stages.tracks, stages.feedback.needs.least_size * view_area, t)
            if subject is None:
                return None
        places = stages.in_view([track.box for track in stages.tracks])
        boxes = {track: Rect(*box) for track, box in zip(stages.tracks, places, strict=True) if box}
        if subject and subject not in boxes:
            return None
        region = looks.around(boxes[subject], frame) if subject else looks.WHOLE
        look = looks.take(frame, region, view, [*settings.privacy.values(), *settings.ignore.values()])
        plain = subject is not None and _is_plain(subject, boxes[subject], frame, stages)
        if subject and subject.belief.votes.label == UNKNOWN:
            subject.belief = subject.belief._replace(votes=subject.belief.votes._replace(awaited=True))
        return _Question(self._ask(look.picture), look, t, stages, view, view_area, boxes, subject, plain)

    def _watch_ground(self, stages: Stages, t: float) -> None:
        """Ground that is new, or back in view, is surveyed once the camera is at rest."""
        history, watched = stages.history, stages.layout.watched_cells
        fresh = np.count_nonzero((history[NEW] | history[RETURNED]) & watched) > BODY * np.count_nonzero(
            watched
        )
        turning = bool(stages.registered and stages.registered.speed)
        if fresh and self._unsurveyed and not turning:
            self._attention.note_new_ground(t)
        self._unsurveyed = turning or not fresh

    def _collect(self, question: _Question, stages: Stages, t: float) -> None:
        done = question.answer.done()
        if done or t - question.t > PATIENCE_S:
            # A track that took in the subject has taken over its wait too.
            for track in (track for track in stages.tracks if track.belief.votes.awaited):
                track.belief = track.belief._replace(votes=track.belief.votes._replace(awaited=False))
        if not done:
            if t - question.t > SILENT_S:
                self._fail("it gives no answer")
            return
        self._open = None
        if error := question.answer.exception():
            self._fail(error)
            return
        self.working = True
        if question.stages is stages:
            self._weigh(question, stages)

    def _fail(self, cause: object) -> None:
        if self.working:
            log.warning("Recognition does not work, so detection goes on without it: %s", cause)
        self.working = False

    def _weigh(self, question: _Question, stages: Stages) -> None:
        boxes, subject = question.boxes, question.subject
        found = [(one.label, one.score, question.look.in_view(one)) for one in question.answer.result()]
        matched = weighing.match(boxes, found)
        for track, box in boxes.items():
            before, firm = track.belief.votes, weighing.stands_alone(track, question.view_area)
            weighing.vote(
                track, matched.get(track), box, plain=track is subject and question.plain and not firm
            )
            self._attention.note_known(track)
            if not (subject or firm) and before.label == PERSON and track.belief.votes is before:
                self._attention.doubt(track)
        if stages.registered and stages.registered.view == question.view:
            for one in weighing.strangers(boxes, found, matched):
                # A crop is there for its subject, and makes too much of what lies beside it.
                place = None if subject and not boxes[subject].shared(one[2]) else stages.in_window(one[2])
                if (
                    place
                    and weighing.may_be_alive(place, stages)
                    and (new := stages.tracking.tracker.find(place))
                ):
                    weighing.vote(new, one, one[2], plain=False)


def _is_plain(track: Track, box: Rect, frame: Frame, stages: Stages) -> bool:
    rows, columns = frame.shape
    lit = float(np.mean(frame.y[::16, ::16])) >= _PLAIN_LEVEL
    if track.belief.votes.label == PERSON:
        # It has been recognised at this size. In the dark, only having just moved suggests that it has left.
        return lit or track.still_s < SILENT_S
    return lit and not stages.light.grey and max(box.width * columns, box.height * rows) >= _PLAIN_PIXELS
