"""Areas on a picture, both ways. A sheet is the geometry of a picture that was sent: a view or a panorama.

The page sends a drawing back with its sheet's name, so that it lands on what the user saw, wherever the
camera has turned to since.
"""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edge.errors import InputError
from edge.outputs.shapes import outline_of
from edge.pantilt.panorama import Panorama
from edge.pantilt.pose.geometry import bearing
from edge.pantilt.view import Points, View
from edge.settings.catalog import AREAS
from edge.settings.schema import Settings

MAX_SHEETS = 2048
"""Over three minutes of a camera that never rests."""
Sheet = View | Panorama


class Sheets:
    def __init__(self) -> None:
        self._sheets: dict[str, Sheet] = {}
        self._last: tuple[object, str] = None, ""

    def name(self, sheet: Sheet) -> str:
        """A camera at rest keeps one name."""
        if isinstance(sheet, Panorama):
            return self._add(replace(sheet, pieces=()))
        place = sheet.geometry, sheet.exact, sheet.yaw_deg, sheet.pitch_deg
        if place != self._last[0] or self._last[1] not in self._sheets:
            self._last = place, self._add(sheet)
        return self._last[1]

    def settings_for(self, name: str, corners: Sequence[tuple[float, float]]) -> dict[str, Any]:
        try:
            return self._named(name).settings_for(corners)
        except ValueError as error:
            raise InputError(str(error)) from None

    def bearing_of(self, name: str, point: tuple[float, float]) -> tuple[float, float]:
        return bearing(self._named(name).rays(np.array([point]))[0])

    def _named(self, name: str) -> Sheet:
        if name not in self._sheets:
            raise InputError("the picture that this was drawn on is too old; draw it again")
        return self._sheets[name]

    def _add(self, sheet: Sheet) -> str:
        name = uuid.uuid4().hex[:12]
        self._sheets[name] = sheet
        if len(self._sheets) > MAX_SHEETS:
            del self._sheets[next(iter(self._sheets))]
        return name


def areas_on(sheet: Sheet, settings: Settings) -> list[dict[str, Any]]:
    """Each area's outline and the corners to drag it by. The seam of a panorama can show one twice."""
    shapes = []
    for kind in AREAS:
        for name, shape in getattr(settings, kind).items():
            area = outline_of(shape)
            if isinstance(sheet, View):
                outlines, corners = [sheet.outline(area)], [sheet.corners(area)]
            else:
                outlines, corners = sheet.outline(area), sheet.corners(area)
            shapes += [
                {"kind": kind, "name": name, "outline": listed(outline), "corners": listed(own)}
                for outline, own in zip(outlines, corners, strict=True)
                if len(outline)
            ]
    return shapes


def listed(points: Points) -> Any:
    return np.round(points, 4).tolist()
