"""The empty room, all the way round.

The camera only turns, so the room is drawn once onto the faces of a cube around it, each when first
seen. Any view is then a few exact perspective warps of those faces.
"""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from edge.capture.simulated.camera import EYE, Camera, Floats
from edge.capture.simulated.surfaces import ACCENTS, OAK, WALNUT, WHITE, Colour, Surface
from edge.frame import Bytes

Span = tuple[float, float]
Place = tuple[float, float]
"""x and z on the floor. The camera is above (0, 0), and its home view is along z."""

LEFT, RIGHT, BACK, FRONT, CEILING = -3.0, 3.0, -2.4, 4.6, 2.6
DOORWAY = ((-2.2, 0, FRONT), (-1.35, 0, FRONT), (-1.35, 2.05, FRONT), (-2.2, 2.05, FRONT))
LAMP = (1.62, 1.5, 4.3)

HALL: Place = (-0.95, 5.1)
"""Behind the wall, out of sight."""
THRESHOLD: Place = (-1.9, 5.0)
DOOR: Place = (-1.6, 4.1)
SOFA: Place = (0.1, 3.62)
MIDDLE: Place = (-0.4, 3.1)
WINDOW: Place = (1.55, 3.4)
NEAR: Place = (0, 1.3)
"""So close that a person fills a third of the home view."""
ARMCHAIR: Place = (2.1, 1.2)
"""60° to the right of the home view."""
SHELVES: Place = (-2.2, 1.3)
"""60° to the left."""

_FACES = ((0, 0), (90, 0), (180, 0), (270, 0), (0, 90), (0, -90))
_LARGEST_FACE = 1536
_X, _Y, _Z = np.eye(3)


class Room:
    def __init__(self, seed: int) -> None:
        self._chance = np.random.default_rng(seed)
        self._panels: list[tuple[Bytes, Floats, Floats, Floats]] = []
        self._faces: dict[tuple[int, int, int], Bytes] = {}
        # Panels are painted in the order they are added, so what is nearer must come later.
        self._build_floor_and_ceiling()
        self._build_walls()
        self._build_furniture()

    def view(self, camera: Camera, sharpness: float) -> Bytes:
        """The room in BGR, from a cube whose faces have a focal length of `sharpness` pixels."""
        size = min(round(2 * sharpness), _LARGEST_FACE)
        picture = np.zeros((camera.height, camera.width, 3), np.uint8)
        for yaw, pitch in _FACES:
            right, down, ahead = Camera(1, 1, 1, yaw, pitch).axes
            corner = EYE + ahead - right - down
            square = [corner, corner + 2 * right, corner + 2 * (right + down), corner + 2 * down]
            if len(camera.outline(square)):
                camera.draw(picture, self._face(size, yaw, pitch), corner, 2 * right, 2 * down)
        return picture

    def _face(self, size: int, yaw: int, pitch: int) -> Bytes:
        if (size, yaw, pitch) not in self._faces:
            camera = Camera(2 * size, 2 * size, size, yaw, pitch)
            picture = np.zeros((2 * size, 2 * size, 3), np.uint8)
            for panel in self._panels:
                camera.draw(picture, *panel)
            face = cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)
            self._faces[size, yaw, pitch] = np.asarray(face, np.uint8)
        return self._faces[size, yaw, pitch]

    def _add(self, surface: Surface, bottom_left: Floats, across: Floats, up: Floats) -> None:
        down = -up * surface.height
        self._panels.append((surface.texture, bottom_left - down, across * surface.width, down))

    def _build_floor_and_ceiling(self) -> None:
        width, depth = RIGHT - LEFT, FRONT - BACK
        floor = Surface(width, depth, OAK, self._chance)
        floor.planks()
        floor.rug(2.1, 4.6, 2.5, 1.55)
        for x, z, wide, deep in ((-0.6, 3.8, 1.95, 0.8), (2.25, 0.85, 0.75, 0.9), (-3, 0.6, 0.35, 2)):
            floor.shadow(x - LEFT, z - BACK, wide, deep, 0.55)
        floor.dim_edges(0.4, 0.3)
        self._add(floor, np.array([LEFT, 0, BACK]), _X, _Z)
        ceiling = Surface(width, depth, WHITE, self._chance)
        ceiling.grain(0.015, 0.1, 0.1)
        for z in np.arange(0.5, depth, 1.0):
            ceiling.patch(0, z, width, 0.12, OAK)
        ceiling.dim_edges(0.6, 0.2, 0.92)
        self._add(ceiling, np.array([LEFT, CEILING, BACK]), _X, _Z)

    def _build_walls(self) -> None:
        front, right, back, left = (self._wall(length) for length in (RIGHT - LEFT, FRONT - BACK) * 2)
        front.doorway(DOORWAY[0][0] - LEFT, DOORWAY[1][0] - DOORWAY[0][0], DOORWAY[2][1])
        front.painting(2.55, 1.3, 0.95, 0.7)
        front.painting(3.65, 1.42, 0.45, 0.58)
        front.window(4.95, 1.05, 0.75, 1.15)
        front.shadow(2.4, -0.2, 1.95, 1.1)
        front.plant(2.02, 0.42)
        right.window(0.9, 1.05, 1.4, 1.15)
        back.window(3.9, 1.05, 1.1, 1.15)
        for wall, places in (
            (right, (3.0, 4.1, 5.0, 6.1)),
            (back, (0.4, 1.5, 2.5)),
            (left, (0.5, 1.7, 5.3, 6.2)),
        ):
            for x in places:
                wall.painting(x, *self._chance.uniform((1.1, 0.45, 0.5), (1.4, 0.75, 0.85)))
        for wall, x, z, across, gain in (
            (front, LEFT, FRONT, _X, 1.0),
            (right, RIGHT, FRONT, -_Z, 0.9),
            (back, RIGHT, BACK, -_X, 0.95),
            (left, LEFT, BACK, _Z, 0.97),
        ):
            wall.dim_edges(0.45, 0.2, gain)
            self._add(wall, np.array([x, 0, z]), across, _Y)

    def _wall(self, length: float) -> Surface:
        wall = Surface(length, CEILING, (198, 214, 224), self._chance)
        wall.wallpaper()
        return wall

    def _build_furniture(self) -> None:
        box, blue, green = self._box, (140, 108, 70), (92, 124, 96)
        box((-1.1, -0.86), (0, 0.3), (4.3, 4.54), (84, 112, 182))
        x, y, z = LAMP
        box((x - 0.13, x + 0.13), (0, 0.03), (z - 0.13, z + 0.13), ACCENTS[5])
        box((x - 0.012, x + 0.012), (0, y), (z - 0.012, z + 0.012), ACCENTS[5])
        box((x - 0.14, x + 0.14), (y - 0.14, y + 0.16), (z - 0.14, z + 0.14), (190, 228, 248))

        box((-0.6, 1.35), (0.06, 0.28), (3.84, 4.55), blue)
        for left in (-0.42, 0.38):
            box((left, left + 0.79), (0.4, 0.92), (4.32, 4.55), blue)
            box((left, left + 0.79), (0.28, 0.45), (3.8, 4.32), blue)
        box((0.76, 1.12), (0.45, 0.78), (4.2, 4.32), ACCENTS[1])
        for left in (-0.6, 1.17):
            box((left, left + 0.18), (0.06, 0.64), (3.8, 4.55), blue)

        box((2.78, 2.98), (0.06, 0.98), (0.85, 1.75), green)
        box((2.25, 2.8), (0.06, 0.64), (1.6, 1.75), green)
        box((2.25, 2.8), (0.06, 0.45), (1.0, 1.6), green)
        box((2.25, 2.8), (0.06, 0.64), (0.85, 1.0), green)
        box((2.55, 3), (0, 0.82), (-1.6, -0.22), WALNUT, Surface.drawers)
        box((-3, -2.68), (0, 1.9), (0.6, 2.6), WALNUT, Surface.books)
        box((-0.9, 0.94), (0, 0.57), (BACK, BACK + 0.45), WALNUT, Surface.drawers)
        box((-2.9, -2.1), (0, 1.55), (BACK, BACK + 0.3), WALNUT, Surface.books)

    def _box(
        self, x: Span, y: Span, z: Span, colour: Colour, front: Callable[[Surface], None] | None = None
    ) -> None:
        """Add the sides that face the camera. `front` decorates the widest upright one."""
        width, height, depth = (high - low for low, high in (x, y, z))
        sides = []
        if not x[0] <= EYE[0] <= x[1]:
            sides.append((depth, height, (min(x, key=abs), y[0], z[0]), _Z, _Y, 0.82, depth > width))
        if not z[0] <= EYE[2] <= z[1]:
            sides.append((width, height, (x[0], y[0], min(z, key=abs)), _X, _Y, 1.0, width > depth))
        if y[1] < EYE[1]:
            sides.append((width, depth, (x[0], y[1], z[0]), _X, _Z, 1.2, False))
        for length, breadth, corner, across, up, gain, widest in sides:
            surface = Surface(length, breadth, colour, self._chance)
            if front and widest:
                front(surface)
            surface.grain(0.03, 0.015, 0.015)
            surface.dim_edges(0.04, 0.22, gain)
            self._add(surface, np.array(corner), across, up)


room_for = lru_cache(maxsize=2)(Room)
"""Scenes with the same seed share their room, which takes longer to draw than a minute of frames."""


def surface_points(rays: Floats) -> Floats:
    """Where rays from the camera meet the walls, floor or ceiling."""
    limits = np.where(rays > 0, (RIGHT, CEILING, FRONT), (LEFT, 0, BACK)) - EYE
    reach = (np.abs(limits) / np.maximum(np.abs(rays), 1e-9)).min(axis=-1, keepdims=True)
    points: Floats = EYE + rays * reach
    return points
