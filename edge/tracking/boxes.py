"""Upright rectangles."""

from typing import NamedTuple


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def upright(self) -> bool:
        return self.height > 1.6 * self.width

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def centre(self) -> complex:
        """As x + yj."""
        return complex(self.left + self.right, self.top + self.bottom) / 2

    def shifted(self, x: float, y: float) -> "Rect":
        return Rect(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def grown(self, margin: float) -> "Rect":
        return Rect(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def joined(self, other: "Rect") -> "Rect":
        left, top = min(self.left, other.left), min(self.top, other.top)
        return Rect(left, top, max(self.right, other.right), max(self.bottom, other.bottom))

    def shared(self, other: "Rect") -> float:
        """The area that both cover."""
        width = min(self.right, other.right) - max(self.left, other.left)
        if width <= 0:
            return 0
        return width * max(min(self.bottom, other.bottom) - max(self.top, other.top), 0)

    def gap(self, other: "Rect") -> float:
        across = max(self.left - other.right, other.left - self.right)
        return max(across, self.top - other.bottom, other.top - self.bottom, 0)

    def cells(self, size: int) -> tuple[slice, slice]:
        """The rows and columns under it, in a grid of cells of this size."""
        left, top, right, bottom = [round(side / size) if side > 0 else 0 for side in self]
        return slice(top, bottom), slice(left, right)
