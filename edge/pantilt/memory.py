"""The keyframes, the geometry and the carried planes as plain arrays, to outlast a restart."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edge.frame import Bytes
from edge.pantilt.mosaic.areas import AreaGeometry, steps
from edge.pantilt.mosaic.projection import Flat, Projection, Sphere
from edge.pantilt.mosaic.tiles import TILE, Array, Mosaic, Region
from edge.pantilt.panorama import Piece, blanked
from edge.pantilt.pose.adjust import MOST_BEND, PAIRS
from edge.pantilt.pose.align import Keyframe
from edge.pantilt.pose.geometry import HOME, Floats, Lens, Pose
from edge.pantilt.pose.keyframes import KeyframeMap
from edge.pantilt.pose.pyramid import ImagePyramid
from edge.pantilt.view import View
from edge.settings.areas import Outline

Memory = dict[str, Array]
FORMAT = 1
_FLAGS = "reckoned", "withheld"
"""Of each keyframe. Releases before 0.3.0 stored none."""
UNMEASURED = 1
"""Stored in place of an infinite `KeyframeMap.focal_error`."""


@dataclass(frozen=True)
class Bearings:
    """All that is needed to find the place again."""

    keyframes: KeyframeMap
    geometry: AreaGeometry
    projection: Projection
    pose: Pose
    ground: Memory = field(default_factory=dict)
    """The carried planes of a place that was lost, as `write_ground` gives them."""

    @property
    def nbytes(self) -> int:
        return self.keyframes.nbytes + sum(array.nbytes for array in self.ground.values())


def pieces(keyframes: KeyframeMap, geometry: AreaGeometry) -> list[Piece]:
    return [
        Piece(
            key.pyramid.smooth,
            key.colour,
            View.at(geometry, key.pose, key.blur, sure=not key.reckoned),
            key.pyramid.avoided,
        )
        for key in keyframes.keys
    ]


def write_bearings(bearings: Bearings, private: Sequence[Outline]) -> Memory:
    keyframes, lens, projection = bearings.keyframes, bearings.keyframes.lens, bearings.projection
    pictures = [blanked(piece, private) for piece in pieces(keyframes, bearings.geometry)]
    poses = [key.pose for key in keyframes.keys] + [bearings.pose]
    index = {key: i for i, key in enumerate(keyframes.keys)}
    ends = [(index[older], index[newer]) for older, newer in keyframes.links]
    dip_or_zoom = projection.dip_deg if isinstance(projection, Sphere) else projection.zoom
    memory = {
        "format": np.array([FORMAT]),
        "name": np.array([keyframes.name], np.int64),
        "size": np.array([lens.rows, lens.columns]),
        "lens": np.array([lens.focal, lens.bend, min(keyframes.focal_error, UNMEASURED)], np.float64),
        "projection": np.array([projection.turn, dip_or_zoom], np.float64),
        "rotations": np.array([pose.rotation for pose in poses]),
        "zooms": np.array([pose.zoom for pose in poses]),
        "blurs": np.array([key.blur for key in keyframes.keys], np.float64),
        **{flag: np.array([getattr(key, flag) for key in keyframes.keys], np.uint8) for flag in _FLAGS},
        "lumas": np.array([luma for luma, _ in pictures]),
        "colours": np.array([colour for _, colour in pictures]),
        "ends": np.array(ends, np.int64).reshape(-1, 2),
        "links": np.array(list(keyframes.links.values())).reshape(-1, PAIRS, 7),
    }
    return memory | {f"pin.{name}": rays.copy() for name, rays in bearings.geometry.pins.items()}


def read_bearings(memory: Mapping[str, Array], rows: int, columns: int, capacity: int) -> Bearings:
    _require(_array(memory, "format", np.int64, 1)[0] == FORMAT, "it has another format")
    size = _array(memory, "size", np.int64, 2).tolist()
    _require(size == [rows, columns], f"it is of {size[1]}x{size[0]} pictures, not {columns}x{rows}")
    focal, bend, focal_error = _array(memory, "lens", np.float64, 3).tolist()
    turn, dip_or_zoom = _array(memory, "projection", np.float64, 2).tolist()
    _require(0 < focal < 1e5 and MOST_BEND <= bend <= 0, "its lens is impossible")
    _require(
        0 <= turn < 1e8 and turn % TILE == 0 and (turn or dip_or_zoom > 0), "its projection is impossible"
    )
    keyframes = KeyframeMap(Lens(rows, columns, focal, bend), capacity)
    keyframes.name = int(_array(memory, "name", np.int64, 1)[0]) if "name" in memory else 0
    keyframes.focal_error = focal_error if focal_error < UNMEASURED else math.inf
    keyframes.keys, pose = _keys_and_pose(memory, rows, columns)
    keyframes.links = _links(memory, keyframes.keys)
    pins = {name[4:]: _array(memory, name, np.float64, None, 3) for name in memory if name.startswith("pin.")}
    _require(all(len(rays) >= 3 * steps(len(rays)) for rays in pins.values()), "an area has no outline")
    projection = Sphere(int(turn), dip_or_zoom) if turn else Flat(keyframes.lens, dip_or_zoom)
    return Bearings(keyframes, AreaGeometry(keyframes.lens, pins), projection, pose)


def write_ground(mosaic: Mosaic, hidden: Callable[[Region], Bytes]) -> Memory:
    """The carried planes, zero wherever `hidden` marks a pixel of a tile."""
    places = sorted(mosaic.places(mosaic.rect) | set(mosaic.tiles))
    carried = mosaic.carried
    stacks = {
        name: np.zeros((len(places), plane.depth, *[TILE // plane.cell] * 2), plane.dtype)
        for name, plane in carried.items()
    }
    mosaic.flush()
    for number, place in enumerate(places):
        rect = Region.of_tile(place)
        mosaic.read(rect, rect, {name: stack[number] for name, stack in stacks.items()})
        mask = hidden(rect)
        for name, plane in carried.items():
            touched = mask.reshape(TILE // plane.cell, plane.cell, -1, plane.cell).any(axis=(1, 3))
            stacks[name][number][:, touched] = 0
    named = {f"plane.{name[0]}.{plane.name}": stacks[name] for name, plane in carried.items()}
    return {"places": np.array(places, np.int64), **named}


def read_ground(memory: Mapping[str, Array], mosaic: Mosaic) -> None:
    """Fill an empty mosaic. Planes that were not stored stay zero."""
    if "places" not in memory:
        return
    places = _array(memory, "places", np.int64, None, 2).tolist()
    stacks = {
        name: _array(memory, stored, plane.dtype, len(places), plane.depth, *[TILE // plane.cell] * 2)
        for name, plane in mosaic.carried.items()
        if (stored := f"plane.{name[0]}.{plane.name}") in memory
    }
    for number, (column, row) in enumerate(places):
        rect = Region.of_tile((column, row))
        mosaic.write(rect, rect, {name: stack[number] for name, stack in stacks.items()})
    mosaic.load()


def _keys_and_pose(memory: Mapping[str, Array], rows: int, columns: int) -> tuple[list[Keyframe], Pose]:
    lumas = _array(memory, "lumas", np.uint8, None, rows, columns)
    count = len(lumas)
    _require(count > 0, "it has no keyframes")
    colours = _array(memory, "colours", np.uint8, count, 2, max(1, rows // 4), max(1, columns // 4))
    *poses, last_pose = _poses(memory, count + 1)
    blurs = _array(memory, "blurs", np.float64, count)
    _require(((blurs >= 0) & (blurs <= columns)).all(), "its blurs are impossible")
    keys = []
    for luma, pose, colour, blur in zip(lumas, poses, colours, blurs.tolist(), strict=True):
        hidden = None if luma.all() else (luma == 0).astype(np.uint8)
        keys.append(Keyframe(ImagePyramid(luma.copy(), hidden), pose, colour.copy(), blur))
    for flag in memory.keys() & _FLAGS:
        for key, value in zip(keys, _array(memory, flag, np.uint8, count), strict=True):
            setattr(key, flag, bool(value))
    return keys, last_pose


def _links(memory: Mapping[str, Array], keys: Sequence[Keyframe]) -> dict[tuple[Keyframe, Keyframe], Floats]:
    ends = _array(memory, "ends", np.int64, None, 2).tolist()
    tables = _array(memory, "links", np.float64, len(ends), PAIRS, 7)
    links = {}
    for (older, newer), table in zip(ends, tables, strict=True):
        _require(0 <= older < newer < len(keys) and table[0, 4:].any(), "a link leads nowhere")
        links[keys[older], keys[newer]] = table
    return links


def _poses(memory: Mapping[str, Array], count: int) -> list[Pose]:
    rotations = _array(memory, "rotations", np.float64, count, 3, 3)
    zooms = _array(memory, "zooms", np.float64, count)
    _require(
        np.allclose(rotations @ rotations.transpose(0, 2, 1), np.eye(3), atol=1e-4), "a pose is no rotation"
    )
    _require(((zooms > 1e-3) & (zooms < 1e3)).all(), "a zoom is impossible")
    return [
        HOME if zoom == 1 and np.array_equal(rotation, HOME.rotation) else Pose(rotation, zoom)
        for rotation, zoom in zip(rotations, zooms.tolist(), strict=True)
    ]


def _array(memory: Mapping[str, Array], name: str, dtype: Any, *shape: int | None) -> Array:
    _require(name in memory, f"it has no {name}")
    array = memory[name]
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    _require(fits and array.dtype == dtype, f"its {name} have the wrong shape or type")
    _require(array.dtype.kind != "f" or np.isfinite(array).all(), f"its {name} are not all numbers")
    return array


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(f"the stored mosaic cannot be used: {fault}")
