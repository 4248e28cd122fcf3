"""Lets a line pass through the geometry of areas, as a polygon of two corners."""

from typing import Any

from edge.settings.areas import Line, Outline


def outline_of(shape: Outline | Line) -> Outline:
    return shape.outline if isinstance(shape, Line) else shape


def keyed_for(kind: str, placed: dict[str, Any]) -> dict[str, Any]:
    """The settings of a polygon, under the keys that this kind of shape has."""
    names = {"polygon": "points"} if kind == "lines" else {}
    return {names.get(key, key): value for key, value in placed.items()}
