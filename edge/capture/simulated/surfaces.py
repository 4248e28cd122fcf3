"""Textures for the room, painted in metres from a surface's bottom left corner. Colours are BGR."""

from typing import Any

import cv2
import numpy as np

from edge.capture.simulated.camera import Floats
from edge.frame import Bytes

Colour = tuple[float, float, float]
WHITE = (232, 236, 238)
OAK = (84, 128, 170)
WALNUT = (48, 72, 106)
ACCENTS = ((62, 84, 190), (70, 172, 224), (136, 104, 44), (96, 134, 84), (200, 214, 224), (70, 58, 54))
_PIXELS_PER_M = 128


def shaded(colour: Colour, gain: float) -> Colour:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain


class Surface:
    def __init__(self, width: float, height: float, colour: Colour, chance: np.random.Generator) -> None:
        self.width, self.height, self._chance = width, height, chance
        rows, columns = (max(2, round(side * _PIXELS_PER_M)) for side in (height, width))
        self.texture: Bytes = np.empty((rows, columns, 3), np.uint8)
        self.patch(0, 0, width, height, colour)

    def patch(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        cv2.rectangle(self.texture, self._at(x, y), self._at(x + width, y + height), colour, cv2.FILLED)

    def oval(self, x: float, y: float, width: float, height: float, colour: Colour, turn: float = 0) -> None:
        shape = self._at(x, y), (width * _PIXELS_PER_M, height * _PIXELS_PER_M), turn
        cv2.ellipse(self.texture, shape, colour, cv2.FILLED, cv2.LINE_AA)

    def grain(self, strength: float, width: float, height: float) -> None:
        """Mottle the surface with blotches of about this size."""
        cells = int(self.height / height) + 2, int(self.width / width) + 2
        self._multiply(1 + strength * self._chance.standard_normal(cells))

    def shadow(self, x: float, y: float, width: float, height: float, depth: float = 0.4) -> None:
        """Darken a rectangle, with soft edges."""
        across, up = self._grid()
        inside_x = np.clip(np.minimum(across - x, x + width - across) / 0.3 + 0.6, 0, 1)
        inside_y = np.clip(np.minimum(up - y, y + height - up) / 0.3 + 0.6, 0, 1)
        self._multiply(1 - depth * np.outer(inside_y, inside_x))

    def dim_edges(self, reach: float, depth: float, gain: float = 1) -> None:
        """Less light gets into corners, and a cushion's edges curve away from it."""
        across, up = self._grid()
        x = 1 - depth * np.exp(-np.minimum(across, self.width - across) / reach)
        y = 1 - depth * np.exp(-np.minimum(up, self.height - up) / reach)
        self._multiply(gain * np.outer(y, x))

    def planks(self) -> None:
        for x in np.arange(0, self.width, 0.16):
            for y in np.arange(-self._chance.uniform(0, 1.3), self.height, 1.3):
                self.patch(x, y, 0.16, 1.3, shaded(OAK, 0.62))
                self.patch(x + 0.008, y + 0.01, 0.16, 1.3, shaded(OAK, self._chance.uniform(0.92, 1.16)))
        self.grain(0.04, 0.015, 0.35)

    def rug(self, x: float, y: float, width: float, height: float) -> None:
        for inset, colour in ((0, (176, 196, 208)), (0.07, (66, 80, 150)), (0.15, (186, 204, 214))):
            self.patch(x + inset, y + inset, width - 2 * inset, height - 2 * inset, colour)
        for across in np.arange(x + 0.36, x + width - 0.25, 0.3):
            for up in np.arange(y + 0.36, y + height - 0.25, 0.3):
                self.oval(across, up, 0.2, 0.2, (150, 140, 120))
                self.oval(across, up, 0.1, 0.1, self._accent())

    def wallpaper(self) -> None:
        self.patch(0, 0, self.width, 0.9, (168, 180, 160))
        for x in np.arange(0.1, self.width, 0.6):
            self.patch(x, 0.22, 0.46, 0.56, (146, 158, 138))
            self.patch(x + 0.015, 0.22, 0.445, 0.545, (172, 184, 165))
        for y, height in ((0, 0.11), (0.88, 0.04), (self.height - 0.07, 0.07)):
            self.patch(0, y, self.width, height, WHITE)
        self.grain(0.012, 0.04, 0.04)
        self.grain(0.015, 0.4, 0.4)

    def painting(self, x: float, y: float, width: float, height: float) -> None:
        self.shadow(x, y - 0.03, width, height, 0.25)
        self.patch(x, y, width, height, WALNUT)
        self.patch(x + 0.025, y + 0.025, width - 0.05, height - 0.05, WHITE)
        for _ in range(9):
            size = self._chance.uniform(0.12, 0.45) * min(width, height)
            left = x + self._chance.uniform(0.07, width - size - 0.07)
            bottom = y + self._chance.uniform(0.07, height - size - 0.07)
            if self._chance.random() < 0.5:
                self.patch(left, bottom, size, size, self._accent())
            else:
                self.oval(left + size / 2, bottom + size / 2, size, size, self._accent())

    def window(self, x: float, y: float, width: float, height: float) -> None:
        for up in np.arange(0, height, 0.04):
            self.patch(x, y + up, width, 0.04, (250, 238 - 30 * up / height, 220 - 70 * up / height))
        for _ in range(60):
            across, up, light = self._chance.uniform((0.1, 0.1, 0.7), (width - 0.1, 0.4 * height, 1.3))
            self.oval(x + across, y + up, 0.24, 0.2, shaded((96, 160, 112), light))
        for share in (0, 0.5, 1):
            self.patch(x + share * width - 0.025, y, 0.05, height, WHITE)
            self.patch(x, y + share * height - 0.025, width, 0.05, WHITE)
        for side in (x - 0.24, x + width):
            for fold in np.arange(0, 0.24, 0.02):
                cloth = shaded((104, 164, 204), 0.88 + 0.12 * np.sin(fold * 75))
                self.patch(side + fold, y - 0.25, 0.02, height + 0.37, cloth)
        self.patch(x - 0.3, y + height + 0.1, width + 0.6, 0.025, WALNUT)

    def doorway(self, x: float, width: float, height: float) -> None:
        self.patch(x - 0.07, 0, width + 0.14, height + 0.07, WHITE)
        self.patch(x, 0, width, height, (128, 146, 160))
        self.patch(x, 0, width, 0.36, (160, 170, 176))
        self.patch(x, 0, width, 0.28, shaded(OAK, 0.72))
        self.painting(x + 0.2, 1.25, 0.36, 0.44)
        self.shadow(x + 0.1, 0.1, width - 0.2, height - 0.2, 0.15)

    def books(self) -> None:
        for y in np.arange(0.06, self.height - 0.3, 0.36):
            self.patch(0.04, y, self.width - 0.08, 0.32, shaded(WALNUT, 0.4))
            x = 0.05
            while x < self.width - 0.14:
                width, height, light = self._chance.uniform((0.03, 0.18, 0.6), (0.07, 0.29, 1))
                if self._chance.random() < 0.88:
                    self.patch(x, y, width - 0.01, height, shaded(self._accent(), light))
                x += width

    def drawers(self) -> None:
        for x in np.arange(0.02, self.width - 0.3, 0.45):
            for y in np.arange(0.05, self.height - 0.2, 0.25):
                self.patch(x, y, 0.42, 0.22, shaded(OAK, self._chance.uniform(0.9, 1.05)))
                self.oval(x + 0.21, y + 0.12, 0.035, 0.035, (40, 40, 44))

    def plant(self, x: float, y: float) -> None:
        for _ in range(46):
            lean, reach, light = self._chance.uniform((-0.6, 0.08, 0.6), (0.6, 0.6, 1.3))
            leaf = x + reach * np.sin(lean), y + reach * np.cos(lean)
            self.oval(*leaf, 0.06, 0.2, shaded((62, 122, 66), light), np.degrees(lean) * 2)

    def _accent(self) -> Colour:
        return ACCENTS[self._chance.integers(len(ACCENTS))]

    def _at(self, x: float, y: float) -> tuple[int, int]:
        return round(x * _PIXELS_PER_M), round((self.height - y) * _PIXELS_PER_M)

    def _grid(self) -> tuple[Floats, Floats]:
        across = np.linspace(0, self.width, max(12, int(self.width * 16)))
        return across, np.linspace(self.height, 0, max(12, int(self.height * 16)))

    def _multiply(self, gain: Floats) -> None:
        multiply(self.texture, cv2.cvtColor(stretch(gain, self.texture), cv2.COLOR_GRAY2BGR))


def stretch(gain: Floats, picture: Bytes) -> Bytes:
    """A coarse map of gains, 0 to 2, as bytes at the picture's size."""
    levels = np.clip(gain * 128 + 0.5, 0, 255).astype(np.uint8)
    return np.asarray(cv2.resize(levels, picture.shape[1::-1]), np.uint8)


def multiply(picture: Bytes, gain: Any) -> None:
    """Apply what `stretch` made."""
    cv2.multiply(picture, gain, picture, 1 / 128)
