"""The mosaic's planes: tiles for the ground that has been seen, and a window that the kernels work in."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels.planes import Plane, Planes, aligned

TILE = 64
SLACK_ROWS = 16

Array = NDArray[Any]
Place = tuple[int, int]
"""A tile's column and row."""


class Region(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of_tile(cls, place: Place) -> "Region":
        return cls(place[0] * TILE, place[1] * TILE, (place[0] + 1) * TILE, (place[1] + 1) * TILE)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def overlap(self, other: "Region") -> "Region | None":
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Region(left, top, right, bottom) if left < right and top < bottom else None

    def without(self, other: "Region") -> list["Region"]:
        shared = self.overlap(other)
        if shared is None:
            return [self]
        strips = [
            Region(self.left, self.top, self.right, shared.top),
            Region(self.left, shared.bottom, self.right, self.bottom),
            Region(self.left, shared.top, shared.left, shared.bottom),
            Region(shared.right, shared.top, self.right, shared.bottom),
        ]
        return [strip for strip in strips if min(strip.shape) > 0]

    def within(self, outer: "Region", cell: int = 1) -> tuple[slice, slice, slice]:
        """The index of this part in a plane that covers `outer`."""
        rows = slice((self.top - outer.top) // cell, (self.bottom - outer.top) // cell)
        return slice(None), rows, slice((self.left - outer.left) // cell, (self.right - outer.left) // cell)


class Sheet:
    """One plane under the window.

    In memory, a shifted window is the same run of values begun a little later. So the array slides along a
    longer buffer, and a pan copies only the strips that leave and enter.
    """

    def __init__(self, plane: Plane, rect: Region) -> None:
        self.plane = plane
        self._shape = plane.depth, rect.shape[0] // plane.cell, rect.shape[1] // plane.cell
        self._size = math.prod(self._shape)
        self._start = self._slack = SLACK_ROWS * self._shape[2] // plane.cell
        self.buffer = aligned((self._size + 2 * self._slack,), plane.dtype)
        self.array = self.buffer[self._start : self._start + self._size].reshape(self._shape)

    def slide(self, right: int, down: int) -> None:
        """Values that enter the window are undefined."""
        start = self._start + down // self.plane.cell * self._shape[2] + right // self.plane.cell
        if not 0 <= start <= 2 * self._slack:
            first, last = max(start, 0), min(start + self._size, len(self.buffer))
            self.buffer[first - start + self._slack : last - start + self._slack] = self.buffer[first:last]
            start = self._slack
        self._start, self.array = start, self.buffer[start : start + self._size].reshape(self._shape)


@dataclass
class Tile:
    arrays: dict[tuple[str, int], Array] = field(default_factory=dict)
    """By owner and plane number. A missing one is all zeros."""
    left_at: int = 0


class Mosaic:
    """Under the window, the window's arrays hold the truth; everywhere else, the tiles."""

    def __init__(self, rect: Region, turn: int = 0) -> None:
        self.rect, self.turn = rect, turn
        self.tiles: dict[Place, Tile] = {}
        self.sheets: dict[tuple[str, int], Sheet] = {}
        self._tile_bytes = self._moves = 0
        self._planes: dict[str, Planes] = {}

    @property
    def nbytes(self) -> int:
        return self._tile_bytes + sum(sheet.buffer.nbytes for sheet in self.sheets.values())

    @property
    def carried(self) -> dict[tuple[str, int], Plane]:
        return {name: sheet.plane for name, sheet in self.sheets.items() if sheet.plane.carried}

    def blank(self, rect: Region, turn: int) -> "Mosaic":
        """An empty mosaic with the same planes."""
        mosaic = Mosaic(rect, turn)
        mosaic.sheets = {name: Sheet(sheet.plane, rect) for name, sheet in self.sheets.items()}
        return mosaic

    def declare(self, owner: str, planes: Sequence[Plane]) -> None:
        for name in [name for name in self.sheets if name[0] == owner]:
            del self.sheets[name]
        for tile in self.tiles.values():
            self._free(tile, [name for name in tile.arrays if name[0] == owner])
        self.sheets |= {(owner, number): Sheet(plane, self.rect) for number, plane in enumerate(planes)}
        self._planes = {}

    def planes(self, owner: str) -> Planes:
        if owner not in self._planes:
            self._planes[owner] = tuple(
                sheet.array for name, sheet in self.sheets.items() if name[0] == owner
            )
        return self._planes[owner]

    def move(self, rect: Region) -> None:
        old, shared = self.rect, self.rect.overlap(rect)
        self._moves += 1
        for strip in old.without(rect):
            self.write(strip, old, self._arrays())
        for name, sheet in self.sheets.items():
            if shared and rect.shape == old.shape:
                sheet.slide(rect.left - old.left, rect.top - old.top)
                continue
            self.sheets[name], cell = Sheet(sheet.plane, rect), sheet.plane.cell
            if shared:
                self.sheets[name].array[shared.within(rect, cell)] = sheet.array[shared.within(old, cell)]
        self.rect, self._planes = rect, {}
        for strip in rect.without(old):
            self.read(strip, rect, self._arrays())

    def erase_outside(self, rect: Region) -> None:
        """Zero the window's pixels outside a rectangle. Planes of cells are left alone."""
        for strip in self.rect.without(rect):
            for sheet in self.sheets.values():
                if sheet.plane.cell == 1:
                    sheet.array[strip.within(self.rect)] = 0

    def flush(self) -> None:
        """Bring the tiles' carried planes up to date with the window."""
        self.write(self.rect, self.rect, {name: self.sheets[name].array for name in self.carried})

    def load(self) -> None:
        """Fill the window from the tiles."""
        self.read(self.rect, self.rect, self._arrays())

    def write(self, part: Region, outer: Region, arrays: dict[tuple[str, int], Array]) -> None:
        """Copy a part of arrays that cover `outer` into the tiles."""
        for place, inside, outside in self._pieces(part, outer):
            tile = self.tiles.setdefault(place, Tile())
            tile.left_at = self._moves
            for name, array in arrays.items():
                plane = self.sheets[name].plane
                if name not in tile.arrays:
                    if not array[outside[plane.cell]].any():
                        continue
                    tile.arrays[name] = np.zeros((plane.depth, *[TILE // plane.cell] * 2), plane.dtype)
                    self._tile_bytes += tile.arrays[name].nbytes
                tile.arrays[name][inside[plane.cell]] = array[outside[plane.cell]]
            if not tile.arrays:
                del self.tiles[place]

    def read(self, part: Region, outer: Region, arrays: dict[tuple[str, int], Array]) -> None:
        """Copy from the tiles into a part of arrays that cover `outer`."""
        for place, inside, outside in self._pieces(part, outer):
            stored = self.tiles[place].arrays if place in self.tiles else {}
            for name, array in arrays.items():
                cell = self.sheets[name].plane.cell
                array[outside[cell]] = stored[name][inside[cell]] if name in stored else 0

    def places(self, rect: Region) -> set[Place]:
        return {place for place, _, _ in self._pieces(rect, rect)}

    def trim(self, budget: int, precious: set[Place]) -> None:
        """Give up the ground seen longest ago: first what can be learned again from the carried planes.

        Precious ground goes last each time.
        """
        by_age = sorted(self.tiles, key=lambda place: self.tiles[place].left_at)
        plain, carried = [place for place in by_age if place not in precious], self.carried
        valued = [place for place in by_age if place in precious]
        for kept, places in product((set(carried), set()), (plain, valued)):
            for place in places:
                if self.nbytes <= budget:
                    return
                if tile := self.tiles.get(place):
                    self._free(tile, [name for name in tile.arrays if name not in kept])
                    if not tile.arrays:
                        del self.tiles[place]

    def _free(self, tile: Tile, names: list[tuple[str, int]]) -> None:
        self._tile_bytes -= sum(tile.arrays.pop(name).nbytes for name in names)

    def _arrays(self) -> dict[tuple[str, int], Array]:
        return {name: sheet.array for name, sheet in self.sheets.items()}

    def _pieces(self, part: Region, outer: Region) -> Iterator[tuple[Place, dict[int, Any], dict[int, Any]]]:
        """For each tile that a part touches: its place, and by cell size the index in it and in `outer`."""
        cells = {sheet.plane.cell for sheet in self.sheets.values()}
        for row in range(part.top // TILE, (part.bottom - 1) // TILE + 1):
            for column in range(part.left // TILE, (part.right - 1) // TILE + 1):
                whole = Region.of_tile((column, row))
                if piece := whole.overlap(part):
                    place = column % (self.turn // TILE) if self.turn else column, row
                    inside = {cell: piece.within(whole, cell) for cell in cells}
                    yield place, inside, {cell: piece.within(outer, cell) for cell in cells}
