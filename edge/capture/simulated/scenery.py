"""What belongs to the room but stands clear of its walls: furniture, and things that never keep still."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from edge.capture.simulated.figures import Figure, Limb, Stance
from edge.capture.simulated.part import Spell
from edge.capture.simulated.room import CEILING, Place
from edge.capture.simulated.surfaces import ACCENTS, WALNUT, WHITE, Colour, shaded


@dataclass(frozen=True)
class Scenery(Spell, ABC):
    """It is always there, and hides whoever is farther away. If it can move, it does from `at` to `until`."""

    place: Place = (0.9, 2.4)
    colour: Colour = WALNUT

    def figure(self, t: float) -> Figure:
        # The time in motion rides in the stance, so that a thing at rest is drawn only once.
        moved_s = min(max(t, self.at), self.until) - self.at
        return Figure(self._body, Stance(*self.place, heading=0, walked=moved_s), self.colour, 1, True)

    def _body(self, stance: Stance, _: Colour, /) -> list[Limb]:
        return self._limbs(stance.walked)

    @abstractmethod
    def _limbs(self, t: float) -> list[Limb]:
        """Its shape after so long in motion, along the room's axes from its place on the floor."""


@dataclass(frozen=True)
class Furniture(Scenery):
    """A chest of drawers or, if it is tall, a cupboard."""

    until: float = 0
    width: float = 0.9
    height: float = 0.9

    def _limbs(self, t: float) -> list[Limb]:
        half = self.width / 2
        block = [(x, y, z, 0.0) for x in (-half, half) for y in (0, self.height) for z in (-0.15, 0.15)]
        drawers = [
            _panel(shaded(self.colour, 1.3), 0.03 - half, y - 0.22, half - 0.03, y, -0.16)
            for y in np.arange(self.height - 0.04, 0.22, -0.26).tolist()
        ]
        # Limbs are drawn by their mean distance, which would put the low drawers behind the block.
        return [Limb(self.colour, block + [(0, 0, 0.15, 0)] * 24), *drawers]


@dataclass(frozen=True)
class Fan(Scenery):
    """It hangs from the ceiling."""

    place: Place = (0.3, 3.2)
    turns_per_s: float = 1.3

    def _limbs(self, t: float) -> list[Limb]:
        limbs = [Limb(WHITE, [(0, CEILING, 0, 0.02), (0, 2.2, 0, 0.07)])]
        for blade in range(3):
            angle = 2 * math.pi * (self.turns_per_s * t + blade / 3)
            x, z = math.cos(angle), math.sin(angle)
            limbs.append(Limb(self.colour, [(0.1 * x, 2.2, 0.1 * z, 0.02), (0.6 * x, 2.2, 0.6 * z, 0.05)]))
        return limbs


@dataclass(frozen=True)
class Balloon(Scenery):
    """It drifts about on a string that is tied to the floor."""

    place: Place = (1.1, 2.7)
    colour: Colour = (60, 50, 220)

    def _limbs(self, t: float) -> list[Limb]:
        x, z = 0.3 * _draught(0.5 * t), 0.15 * _draught(0.4 * t + 5)
        y = math.sqrt(1.5**2 - x**2 - z**2)
        return [
            Limb(WHITE, [(0, 0, 0, 0.003), (x, y - 0.15, z, 0.003)]),
            Limb(self.colour, [(x, y, z, 0.15), (x, y - 0.13, z, 0.05)]),
        ]


@dataclass(frozen=True)
class Screen(Scenery):
    """A television on a stand. Shapes move on it, and the picture cuts every few seconds."""

    place: Place = (1.9, 3.9)
    colour: Colour = (30, 28, 28)
    shot_s: float = 2.5

    def _limbs(self, t: float) -> list[Limb]:
        chance = np.random.default_rng(int(t / self.shot_s))
        sky, *shapes = ((b, g, r) for b, g, r in chance.uniform(30, 240, (4, 3)).tolist())
        limbs = [
            Limb(self.colour, [(0, 0.05, 0.1, 0.08), (0, 0.8, 0.1, 0.03)]),
            _panel(self.colour, -0.43, 0.77, 0.43, 1.33, 0.02),
            _panel(sky, -0.4, 0.8, 0.4, 1.3, 0),
        ]
        for colour in shapes:
            phase, pace, y = chance.uniform((0, 0.3, 0.92), (6, 1.5, 1.08)).tolist()
            x = 0.28 * math.sin(phase + pace * t)
            limbs.append(Limb(colour, [(x, y, -0.04, 0.09), (x, y + 0.12, -0.04, 0.06)]))
        return limbs


@dataclass(frozen=True)
class Plant(Scenery):
    """A tall pot plant in a draught."""

    place: Place = (-1.2, 2.6)
    colour: Colour = (62, 132, 66)

    def _limbs(self, t: float) -> list[Limb]:
        limbs = [Limb(ACCENTS[0], [(0, 0.12, 0, 0.12), (0, 0.3, 0, 0.14)])]
        for leaf in range(12):
            lean = 0.45 * math.sin(2.4 * leaf) + 0.12 * _draught(2 * t + 0.4 * leaf)
            x, y = (0.5 + 0.05 * leaf) * math.sin(lean), (0.5 + 0.05 * leaf) * math.cos(lean)
            balls = [(0, 0.35, 0.0, 0.004), (0.8 * x, 0.35 + 0.8 * y, 0.0, 0.04), (x, 0.35 + y, 0.0, 0.005)]
            limbs.append(Limb(shaded(self.colour, 1 + 0.3 * math.cos(leaf)), balls))
        return limbs


@dataclass(frozen=True)
class Curtain(Scenery):
    """It billows at the window."""

    place: Place = (2.0, 4.45)
    colour: Colour = (104, 164, 204)

    def _limbs(self, t: float) -> list[Limb]:
        limbs = []
        for fold in range(6):
            x, swing = 0.09 * fold - 0.25, 0.22 * _draught(1.3 * t + 0.3 * fold)
            cloth = shaded(self.colour, 1 - 0.2 * (fold % 2))
            limbs.append(Limb(cloth, [(x, 2.25, 0, 0.05), (x + swing, 0.6 + swing**2, 0, 0.06)]))
        return limbs


def _panel(colour: Colour, left: float, bottom: float, right: float, top: float, z: float) -> Limb:
    return Limb(colour, [(x, y, z, 0) for x in (left, right) for y in (bottom, top)])


def _draught(t: float) -> float:
    """Gusts between -1 and 1 that do not repeat."""
    return 0.6 * math.sin(1.7 * t) + 0.4 * math.sin(math.e * t + 1)
