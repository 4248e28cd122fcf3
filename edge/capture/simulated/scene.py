"""A scene: the room, some parts, and the truth about every frame."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.capture.simulated.actors import Actor, Person
from edge.capture.simulated.camera import Camera, Pose
from edge.capture.simulated.figures import Figure, Sprite
from edge.capture.simulated.light import Light
from edge.capture.simulated.part import Part
from edge.capture.simulated.room import room_for
from edge.capture.simulated.scenery import Scenery
from edge.frame import Bytes, Frame

_NOISE_UNIT = 24
_NOISE_OFFSETS = 1 << 18


class Sighting(NamedTuple):
    box: tuple[float, float, float, float]
    """Left, top, right and bottom of what shows, in fractions of the picture."""
    size: float
    """The share of the picture that it covers."""
    unhidden: float
    """The share of the body in the picture that nothing hides."""


def _sighting(shown: NDArray[np.bool_], whole: int) -> Sighting:
    (rows, columns), pixels = shown.shape, int(np.count_nonzero(shown))
    x, y, width, height = cv2.boundingRect(shown.view(np.uint8))
    box = x / columns, y / rows, (x + width) / columns, (y + height) / rows
    return Sighting(box, pixels / shown.size, pixels / whole)


class Scene:
    """Iterate over it for its frames. Any frame may also be asked for by its time, in any order."""

    def __init__(
        self,
        *parts: Part,
        seconds: float = 30,
        width: int = 320,
        height: int = 240,
        fps: float = 10,
        seed: int = 0,
        fov_deg: float = 62,
        tilt_deg: float = 11,
        noise: float = 2,
    ) -> None:
        """`tilt_deg` is how far the home view looks down; `noise` is the sensor's deviation in good light."""
        self.parts, self.seconds, self.fps = parts, seconds, fps
        self.width, self.height = width, height
        self._seed, self._tilt_deg, self._noise = seed, tilt_deg, noise
        self._focal = width / 2 / math.tan(math.radians(fov_deg) / 2)
        self._room = room_for(seed)
        grains = np.random.default_rng(seed).standard_normal(width * height + _NOISE_OFFSETS, np.float32)
        self._grains = np.clip(grains * _NOISE_UNIT + 128.5, 0, 255).astype(np.uint8)
        # Most frames differ from the last only in their noise.
        self._camera = lru_cache(1)(self._aim_camera)
        self._empty_room = lru_cache(1)(self._draw_empty_room)
        self._gains = lru_cache(1)(self._find_gains)
        self._sprite = lru_cache(len(parts) + 1)(self._draw_sprite)
        self._lit_room = lru_cache(1)(self._draw_lit_room)

    def __iter__(self) -> Iterator[Frame]:
        return map(self.frame, self.times())

    def times(self) -> list[float]:
        return [index / self.fps for index in range(round(self.seconds * self.fps))]

    def frame(self, t: float, pose: Pose | None = None) -> Frame:
        """What the camera delivers: full-range 4:2:0, with noise. `pose` overrules the scene's own."""
        chance, light = np.random.default_rng((self._seed, round(t * 1000))), self._light(t)
        picture = self._picture(t, pose or self.pose(t), light, chance)
        y, v, u = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb))
        half = (self.width + 1) // 2, (self.height + 1) // 2
        noise = self._noise * light.noise_gain
        u, v = (self._noisy(cv2.resize(p, half), 0 if light.infrared else noise / 2, chance) for p in (u, v))
        return Frame(self._noisy(y, noise, chance), u, v, t)

    def pose(self, t: float) -> Pose:
        pose = Pose()
        for part in self.parts:
            pose = part.aim(t, pose)
        return pose

    def mask(self, t: float, of: type[Part] | tuple[type[Part], ...] = Part) -> Bytes:
        """255 where a person, pet or thing is seen, or only one `of` these kinds. Shadows are 0."""
        mask = np.zeros((self.height, self.width), np.uint8)
        for figure in self._figures(t, [part for part in self.parts if isinstance(part, (of, Scenery))]):
            self._sprite(figure, self.pose(t)).mark(mask, 0 if figure.scenery else 255)
        return mask

    def sightings(self, t: float) -> dict[Part, Sighting]:
        """What shows of each actor who is in the picture, or would be but for whatever is in front."""
        pose, actors = self.pose(t), {part.figure(t): part for part in self.parts if isinstance(part, Actor)}
        figures = self._figures(t, self.parts)
        nearest = np.zeros((self.height, self.width), np.uint8)
        whole = {}
        for number, figure in enumerate(figures, 1):
            self._sprite(figure, pose).mark(nearest, number)
            if figure in actors and (pixels := int(np.count_nonzero(nearest == number))):
                whole[number] = actors[figure], pixels
        return {actor: _sighting(nearest == number, pixels) for number, (actor, pixels) in whole.items()}

    def visits(self, polygon: Sequence[tuple[float, float]] | None = None) -> list[tuple[float, float]]:
        """The first and last time of each spell with a person in view, or in that part of the picture."""
        area = np.zeros((self.height, self.width), np.uint8)
        corners = np.array(polygon or [(0, 0), (1, 0), (1, 1), (0, 1)]) * (self.width, self.height)
        cv2.fillPoly(area, [corners.round().astype(np.int32)], (255,))
        runs = groupby(self.times(), lambda t: bool((self.mask(t, Person) & area).any()))
        spells = [list(times) for seen, times in runs if seen]
        return [(times[0], times[-1]) for times in spells]

    def _light(self, t: float) -> Light:
        light = Light()
        for part in self.parts:
            light = part.illuminate(t, light)
        return light

    def _figures(self, t: float, parts: Sequence[Part]) -> tuple[Figure, ...]:
        """The farthest first."""
        figures = (figure for part in parts if (figure := part.figure(t)))
        return tuple(sorted(figures, key=lambda figure: -math.hypot(figure.stance.x, figure.stance.z)))

    def _picture(self, t: float, pose: Pose, light: Light, chance: np.random.Generator) -> Bytes:
        picture = self._lit_room(pose, light, self._figures(t, self.parts)).copy()
        for part in self.parts:
            part.spoil(t, picture, chance)
        return picture

    def _aim_camera(self, pose: Pose) -> Camera:
        pitch_deg = self._tilt_deg + pose.pitch_deg
        return Camera(self.width, self.height, self._focal * pose.zoom, pose.yaw_deg, pitch_deg)

    def _draw_empty_room(self, pose: Pose) -> Bytes:
        return self._room.view(self._camera(pose), self._focal * 1.1)

    def _find_gains(self, pose: Pose, light: Light) -> Bytes | None:
        return light.gains(self._camera(pose), self._empty_room(pose))

    def _draw_sprite(self, figure: Figure, pose: Pose) -> Sprite:
        return Sprite(figure, self._camera(pose))

    def _draw_lit_room(self, pose: Pose, light: Light, figures: tuple[Figure, ...]) -> Bytes:
        picture = self._empty_room(pose).copy()
        for figure in figures:
            self._sprite(figure, pose).paint(picture)
        light.shine(picture, self._gains(pose, light))
        return picture

    def _noisy(self, plane: Any, deviation: float, chance: np.random.Generator) -> Bytes:
        """Drawing fresh noise would cost more than all the rest, so a frame takes a stretch of a store."""
        start = chance.integers(_NOISE_OFFSETS)
        grains = self._grains[start : start + plane.size].reshape(plane.shape)
        weight = deviation / _NOISE_UNIT
        return np.asarray(cv2.addWeighted(plane, 1, grains, weight, -128 * weight), np.uint8)
