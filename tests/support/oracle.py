"""Stands in for the network: it answers each look from what a simulated scene truly shows there."""

import math
from concurrent.futures import Future
from unittest.mock import patch

from edge.capture.simulated import Person, Pet
from edge.capture.simulated.actors import Actor
from edge.capture.simulated.figures import Limb, carton
from edge.recognition import looks
from edge.recognition.network import COLUMNS, ROWS, Detection
from edge.recognition.recogniser import Recogniser
from edge.tracking.boxes import Rect
from tests.support.watching import Watch


class Car(Actor):
    """A large box that drives about."""

    _body = staticmethod(carton)


class Vacuum(Actor):
    """The network has no name for it."""

    @staticmethod
    def _body(_, colour):
        rim = [(0.25 * math.cos(n), 0.08, 0.25 * math.sin(n), 0.08) for n in range(13)]
        return [Limb(colour, rim)]


LABELS = {Person: "person", Pet: "animal", Car: "vehicle"}


class Oracle:
    """An adviser with the real recogniser in it.

    Answers come `late_s` after their looks. From `blind_from` on they are empty. With `error`, they fail.
    """

    def __init__(self, scene, late_s=0, blind_from=math.inf, error=None):
        self._scene, self._late_s, self._blind_from, self._error = scene, late_s, blind_from, error
        self._recogniser, self._owed = Recogniser(self._ask), []
        self.looks = []
        """Each with its time."""

    @property
    def working(self):
        return self._recogniser.working

    def looks_between(self, start, end):
        return sum(start <= t < end for t, _ in self.looks)

    def advise(self, stages, frame, settings):
        def take(*arguments, real=looks.take):
            self.looks.append((frame.t, real(*arguments)))
            return self.looks[-1][1]

        while self._owed and self._owed[0][0] + self._late_s <= frame.t + 1e-6:
            t, look, answer = self._owed.pop(0)
            answer.set_exception(self._error) if self._error else answer.set_result(self._found(t, look))
        with patch.object(looks, "take", take):
            self._recogniser.advise(stages, frame, settings)

    def _ask(self, _picture):
        self._owed.append((*self.looks[-1], Future()))
        return self._owed[-1][2]

    def _found(self, t, look):
        found, region = [], look.region
        for actor, sighting in self._scene.sightings(t).items() if t < self._blind_from else ():
            box = Rect(*sighting.box)
            if type(actor) in LABELS and sighting.unhidden > 0.5 and box.shared(region) > box.area / 2:
                left, top, right, bottom = box.shifted(-region.left, -region.top)
                x, y = COLUMNS / region.width, ROWS / region.height
                found.append(Detection(LABELS[type(actor)], 0.9, (left * x, top * y, right * x, bottom * y)))
        return found


def advised(adviser, **settings):
    """A Watch that has yet to be fed."""
    watch = Watch(**settings)
    watch.pipeline.consult(adviser)
    return watch
