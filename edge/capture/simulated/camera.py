"""A pinhole camera on a pan-tilt head. The world is in metres: x to the right, y up, z ahead."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.frame import Bytes

Floats = NDArray[np.floating[Any]]
EYE = np.array([0, 1.7, 0])


@dataclass(frozen=True)
class Pose:
    """The head's angles, right of and below home, and how many times the view is magnified.

    The head pans about the vertical. Seen from a home view that looks down, a pan therefore also dips:
    these equal the angles that the pipeline reports only in a scene whose `tilt_deg` is 0.
    """

    yaw_deg: float = 0
    pitch_deg: float = 0
    zoom: float = 1


class Camera:
    def __init__(self, width: int, height: int, focal: float, yaw_deg: float, pitch_deg: float) -> None:
        self.width, self.height, self.focal = width, height, focal
        yaw, pitch = math.radians(yaw_deg), math.radians(pitch_deg)
        right = [math.cos(yaw), 0, -math.sin(yaw)]
        ahead = [math.sin(yaw) * math.cos(pitch), -math.sin(pitch), math.cos(yaw) * math.cos(pitch)]
        self.axes = np.array([right, np.cross(right, ahead), ahead])
        """The picture's right, down and ahead, in the world."""
        lens = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        self._matrix = lens @ self.axes

    def project(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """The pixel position and the depth of each point. Only a positive depth is in front."""
        seen = (np.asarray(points) - EYE) @ self._matrix.T
        return seen[:, :2] / np.maximum(seen[:, 2:], 1e-6), seen[:, 2]

    def rays(self, columns: int, rows: int) -> Floats:
        """The direction of each cell of a coarse grid over the picture, as (rows, columns, 3)."""
        x = ((np.arange(columns) + 0.5) / columns - 0.5) * self.width / self.focal
        y = ((np.arange(rows) + 0.5) / rows - 0.5) * self.height / self.focal
        rays: Floats = x[None, :, None] * self.axes[0] + y[:, None, None] * self.axes[1] + self.axes[2]
        return rays

    def outline(self, corners: ArrayLike) -> Floats:
        """The part of a flat convex shape that is in view, in pixels. It may be empty."""
        points = list((np.asarray(corners) - EYE) @ self._matrix.T)
        for side in ([1, 0, 1], [-1, 0, self.width], [0, 1, 1], [0, -1, self.height]):
            points = _clip(points, np.array(side))
        return np.array([point[:2] / point[2] for point in points]).reshape(-1, 2)

    def draw(self, picture: Bytes, texture: Bytes, corner: Floats, across: Floats, down: Floats) -> None:
        """Paint a textured rectangle, given its top left corner and its two edges."""
        outline = self.outline([corner, corner + across, corner + across + down, corner + down])
        if len(outline) < 3:
            return
        left, top = np.maximum(np.floor(outline.min(axis=0)), 0).astype(int)
        right, bottom = np.ceil(outline.max(axis=0)).astype(int) + 1
        region = picture[top:bottom, left:right]
        if not region.size:
            return
        x, y = across / texture.shape[1], down / texture.shape[0]
        to_picture = self._matrix @ np.column_stack([x, y, corner + (x + y) / 2 - EYE])
        to_region = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ to_picture
        warped = cv2.warpPerspective(texture, to_region, region.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        inside = np.zeros(region.shape[:2], np.uint8)
        fill(inside, outline - (left, top), (255,))
        cv2.copyTo(warped, inside, region)


def fill(picture: Bytes, outline: Floats, colour: tuple[float, ...]) -> None:
    """Fill a convex outline whose corners lie between pixels."""
    if len(outline):
        cv2.fillConvexPoly(picture, (outline * 16).astype(np.int32), colour, shift=4)


def _clip(points: list[Floats], normal: Floats) -> list[Floats]:
    kept = []
    for a, b in zip(points, points[1:] + points[:1], strict=True):
        height_a, height_b = a @ normal, b @ normal
        if height_a > 0:
            kept.append(a)
        if (height_a > 0) != (height_b > 0):
            kept.append(a + (b - a) * height_a / (height_a - height_b))
    return kept
