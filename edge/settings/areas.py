"""Zones, lines, ignored areas and privacy areas."""

from collections import Counter
from copy import copy
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Optional

from pydantic import Field, create_model, field_validator

from edge.settings.declare import Section, setting
from edge.settings.detection import Occupancy

MAX_AREAS = 64
MAX_POINTS = 256
Fraction = Annotated[float, Field(ge=0, le=1)]
Point = tuple[float, float]


Bearing = tuple[Annotated[float, Field(ge=-360, le=360)], Annotated[float, Field(ge=-90, le=90)]]
_VIEW = setting((0, 0), "The view that it is drawn on, as [yaw, pitch] from home.", unit="°", remote=True)
_ZOOM = setting(1, "That view's magnification, where home has 1.", remote=True, ge=0.2, le=100)


class Outline(Section):
    polygon: tuple[tuple[Fraction, Fraction], ...] = setting(
        ..., "Corners as [x, y], in fractions of the view.", remote=True, min_length=3, max_length=MAX_POINTS
    )
    view: Bearing = _VIEW
    zoom: float = _ZOOM

    @field_validator("polygon")
    @classmethod
    def _encloses_something(cls, polygon: tuple[Point, ...]) -> tuple[Point, ...]:
        x0, y0 = polygon[0]
        spokes = [(x - x0, y - y0) for x, y in polygon[1:]]
        if sum(abs(ax * by - ay * bx) for (ax, ay), (bx, by) in pairwise(spokes)) < 1e-6:
            raise ValueError("encloses nothing: its corners lie on one line")
        edges = Counter(frozenset(edge) for edge in pairwise((*polygon, polygon[0])) if edge[0] != edge[1])
        if not any(count % 2 for count in edges.values()):
            raise ValueError("encloses nothing: it goes over each of its edges twice")
        return polygon


class Area(Outline):
    anchor: Literal["scene", "picture"] = setting(
        "scene", "Whether the area sticks to the scene or, for an overlay, to the picture.", remote=True
    )


class Line(Section):
    points: tuple[tuple[Fraction, Fraction], ...] = setting(
        ..., "Its two ends as [x, y], in fractions of the view.", remote=True, min_length=2, max_length=2
    )
    view: Bearing = _VIEW
    zoom: float = _ZOOM

    @field_validator("points")
    @classmethod
    def _has_length(cls, points: tuple[Point, ...]) -> tuple[Point, ...]:
        if points[0] == points[1]:
            raise ValueError("has no length: its ends are the same point")
        return points

    @property
    def outline(self) -> Outline:
        """As an area of two corners, which sticks to the scene like any other."""
        return Outline.model_construct(polygon=self.points, view=self.view, zoom=self.zoom)


def _overrides() -> dict[str, Any]:
    """Every occupancy setting again, unset by default, so that each is declared only once."""
    fields = {name: copy(field) for name, field in Occupancy.model_fields.items()}
    for field in fields.values():
        field.default = None
    return {name: (Optional[field.annotation], field) for name, field in fields.items()}  # noqa: UP045


if TYPE_CHECKING:
    _Overrides = Outline
else:
    _Overrides = create_model("_Overrides", __base__=Outline, **_overrides())


class Zone(_Overrides):
    enabled: bool = setting(True, "Whether the zone is watched. While off, it is unavailable.", remote=True)

    def rules(self, defaults: Occupancy) -> Occupancy:
        """The defaults, with whatever this zone sets for itself."""
        return defaults.model_copy(
            update=self.model_dump(include=set(Occupancy.model_fields), exclude_none=True)
        )
