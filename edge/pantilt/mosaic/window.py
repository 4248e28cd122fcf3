"""Keeps the mosaic's window under the view, in a projection that suits where the camera goes."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from edge.frame import Bytes
from edge.pantilt.mosaic.areas import AreaGeometry, fill, on_home_view, on_picture, steps
from edge.pantilt.mosaic.projection import Flat, Projection, Sphere, footprint, laps, levelled, suited
from edge.pantilt.mosaic.revision import Revision
from edge.pantilt.mosaic.tiles import TILE, Mosaic, Place, Region
from edge.pantilt.mosaic.warp import NO_INSET, Inset, Warp, box, window_for
from edge.pantilt.pose.geometry import HOME, Correction, Lens, Points, Pose, subdivide
from edge.settings.areas import Outline


class MosaicWindow:
    def __init__(self, lens: Lens) -> None:
        self.geometry = AreaGeometry(lens)
        self.projection: Projection = Flat(lens)
        self.mosaic = Mosaic(self._tight(HOME))
        self.warp = Warp(self.projection, lens, HOME, self.mosaic.rect)
        self.layout = 0
        self._inset = NO_INSET
        self._polygons: dict[Outline, Points] = {}

    def restart(self, geometry: AreaGeometry, projection: Projection, pose: Pose) -> None:
        """Forget every plane."""
        self.geometry, self.projection = geometry, projection
        self.mosaic = self.mosaic.blank(self._tight(pose), projection.turn)
        self.warp = Warp(projection, geometry.lens, pose, self.mosaic.rect)
        self._inset = NO_INSET
        self.redraw()

    def redraw(self) -> None:
        self.layout += 1
        self._polygons = {}

    def revise(
        self, geometry: AreaGeometry, correction: Correction | None, poses: Sequence[Pose], budget: int
    ) -> Revision | None:
        """Change the projection if the last of the poses, or a correction, calls for it."""
        lens, pose, old = geometry.lens, poses[-1], self.projection
        if geometry is not self.geometry:
            self.geometry = geometry
            self.redraw()
        if correction and isinstance(old, Flat):
            # The flat mosaic is the home view, which is no different for knowing its lens.
            old = self.projection = Flat(lens, old.zoom)
            correction = None
        new = suited(
            old, lens, pose, anew=correction is not None, zooming=pose.zoom > 1.01 * self.warp.pose.zoom
        )
        if isinstance(new, Sphere) and len(poses) > 1:
            new = levelled(new, lens, poses)
        if new == old and correction is None:
            return None
        self.projection = new
        rect = self._tight(pose)
        revision = Revision(old, new, correction, (rect.left + rect.right) / 2)
        self.mosaic = revision.carry(self.mosaic, rect, budget)
        self.redraw()
        return revision

    def crop(self, inset: Inset) -> None:
        """From now on leave out the picture's border, and forget what it has put into the mosaic."""
        if inset == self._inset:
            return
        if self.warp.identity and self._inset == NO_INSET:
            lens = self.geometry.lens
            self.mosaic.erase_outside(
                Region(inset[0], inset[1], lens.columns - inset[2], lens.rows - inset[3])
            )
        self._inset = inset

    def aim(self, pose: Pose, *, resting: bool) -> None:
        """Move the window. Where the camera has come to rest, it is drawn tight."""
        present = self.mosaic.rect
        rect = self._tight(pose, (present.left + present.right) / 2)
        if not resting:
            rect = window_for(rect, present, self.projection.turn)
        if rect != present:
            self.mosaic.move(rect)
            self.layout += 1
        self.warp = Warp(self.projection, self.geometry.lens, pose, rect, self._inset)

    def cover(
        self, areas: Iterable[Outline], rect: Region, cell: int = 1, margin: float | None = None
    ) -> Bytes:
        mask = np.zeros((rect.shape[0] // cell, rect.shape[1] // cell), np.uint8)
        reach = margin or 0
        for area in areas:
            for polygon in laps(
                self._polygon(area), self.projection.turn, rect.left - reach, rect.right + reach
            ):
                fill(mask, (polygon - rect[:2]) / cell, margin)
        return mask

    def precious(self, zones: Iterable[Outline], occupants: Points) -> set[Place]:
        """The tiles with a zone on them or an occupant near."""
        reach = self.geometry.lens.size / 4
        shapes = [self._polygon(zone) for zone in zones] + [
            np.array([at - reach, at + reach]) for at in occupants
        ]
        lap = self.projection.turn // TILE or math.inf
        rects = [Region(*(side // TILE for side in box(shape, TILE))) for shape in shapes if len(shape)]
        return {
            (column, row)
            for left, top, right, bottom in rects
            for column, row in self.mosaic.tiles
            if top <= row < bottom and (column - left) % lap < right - left
        }

    def _polygon(self, area: Outline) -> Points:
        lens, flat = self.geometry.lens, self.projection == Flat(self.geometry.lens)
        if self.warp.identity if on_picture(area) else flat and on_home_view(area):
            corners: Points = np.array(area.polygon) * lens.size
            return corners
        if on_picture(area):
            outline = subdivide(np.array(area.polygon), steps(len(area.polygon))) * lens.size
            return self.projection.polygon(lens.rays(outline, self.warp.pose))
        if area not in self._polygons:
            self._polygons[area] = self.projection.polygon(self.geometry.boundary(area))
        return self._polygons[area]

    def _tight(self, pose: Pose, near: float = 0) -> Region:
        rect = box(footprint(self.projection, self.geometry.lens, pose, near))
        return rect._replace(right=min(rect.right, rect.left + (self.projection.turn or rect.shape[1])))
