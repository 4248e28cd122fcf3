"""Parts that spoil the picture between the room and the program."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge.capture.simulated.part import Spell
from edge.frame import Bytes


@dataclass(frozen=True)
class _Spoiler(Spell):
    def spoil(self, t: float, picture: Bytes, chance: np.random.Generator) -> None:
        if self.during(t):
            self._apply(t, picture, chance)

    def _apply(self, t: float, picture: Bytes, chance: np.random.Generator) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Rain(_Spoiler):
    """Bright streaks, in new places in every frame."""

    drops: int = 60

    def _apply(self, t: float, picture: Bytes, chance: np.random.Generator) -> None:
        rows, columns = picture.shape[:2]
        wet = picture.copy()
        for x, y, length in chance.uniform((0, -0.1, 0.04), (1, 1, 0.14), (self.drops, 3)):
            ends = (np.array([[x, y], [x - 0.15 * length, y + length]]) * (columns, rows)).astype(np.int32)
            cv2.polylines(wet, [ends], False, (245, 245, 245), max(1, columns // 320), cv2.LINE_AA)
        cv2.addWeighted(picture, 0.5, wet, 0.5, 0, picture)


@dataclass(frozen=True)
class Insect(_Spoiler):
    """A bright blur that darts about just in front of the lens."""

    size: float = 0.06
    """Its length, as a fraction of the picture's width."""

    def _apply(self, t: float, picture: Bytes, chance: np.random.Generator) -> None:
        rows, columns = picture.shape[:2]
        x = 0.5 + 0.35 * math.sin(2.9 * t) + 0.2 * math.sin(11.3 * t)
        y = 0.5 + 0.35 * math.sin(3.7 * t + 1) + 0.2 * math.sin(13.9 * t)
        length = self.size * columns * chance.uniform(0.7, 1.3)
        cover = np.zeros_like(picture)
        body = (x * columns, y * rows), (length, length / 2), chance.uniform(0, 180)
        cv2.ellipse(cover, body, (170, 170, 170), cv2.FILLED)
        cv2.add(picture, cv2.blur(cover, (int(length / 4) + 1,) * 2), picture)


@dataclass(frozen=True)
class Damage(_Spoiler):
    """Lost packets: in `share` of the frames, a band is smeared downwards and strewn with blocks."""

    share: float = 0.15

    def _apply(self, t: float, picture: Bytes, chance: np.random.Generator) -> None:
        if chance.random() >= self.share:
            return
        rows, columns = picture.shape[:2]
        top = chance.integers(rows * 3 // 4)
        band = picture[top : top + chance.integers(rows // 4, rows)]
        band[:] = band[0].copy()
        for y, x in chance.integers((len(band), columns), size=(12, 2)) // 16 * 16:
            band[y : y + 16, x : x + 32] = chance.integers(256, size=3)


@dataclass(frozen=True)
class Defocused(_Spoiler):
    blur: float = 0.06
    """The width of the blur, as a fraction of the picture's."""

    def _apply(self, t: float, picture: Bytes, chance: np.random.Generator) -> None:
        _blur(picture, self.blur)


@dataclass(frozen=True)
class Covered(_Spoiler):
    """A cloth or a hand over the lens, which lets a little light through."""

    colour: tuple[int, int, int] = (44, 52, 74)

    def _apply(self, t: float, picture: Bytes, chance: np.random.Generator) -> None:
        _blur(picture, 0.4)
        picture[:] = cv2.transform(picture, np.column_stack([np.eye(3) * 0.12, self.colour]))


@dataclass(frozen=True)
class Blinded(Covered):
    """A torch shone into the lens."""

    colour: tuple[int, int, int] = (228, 232, 232)


def _blur(picture: Bytes, fraction: float) -> None:
    size = int(fraction * picture.shape[1]) | 1
    for _ in range(2):
        cv2.blur(picture, (size, size), picture)
