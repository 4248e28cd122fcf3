"""A room with something blue behind the privacy area PANE, so that any picture can be searched for a leak."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from edge.capture.simulated import Turn
from edge.capture.simulated.part import Part
from edge.pantilt.mosaic.areas import AreaGeometry
from edge.pantilt.pose.geometry import Lens, Pose
from edge.pantilt.view import View
from edge.settings.areas import Area
from tests.support.following import PANE, room

PRIVATE = {"privacy": {"pane": {"polygon": PANE}}}
_WITHIN_PANE = Area(polygon=[[0.58, 0.28], [0.82, 0.28], [0.82, 0.57], [0.58, 0.57]])


@dataclass(frozen=True)
class _Window(Part):
    turns: tuple[Turn, ...]

    def spoil(self, t, picture, chance):
        yaw_deg, shape = room(*self.turns).pose(t).yaw_deg if self.turns else 0, picture.shape[:2]
        view = View(geometry=AreaGeometry(Lens.usual(*shape)), exact=Pose.facing(yaw_deg, 0))
        picture[view.cover([_WITHIN_PANE], *shape) > 0] = 255, 0, 0


def room_with_window(*parts, **options):
    return room(*parts, _Window(tuple(part for part in parts if isinstance(part, Turn))), **options)


@cache
def facing(yaw_deg):
    """A frame of that room."""
    return room_with_window(Turn(-1, yaw_deg, seconds=0)).frame(0)


def shows_window(picture):
    blue, green, red = np.moveaxis(picture.astype(int), 2, 0)
    return np.count_nonzero((blue > 200) & (green < 60) & (red < 60)) > 4
