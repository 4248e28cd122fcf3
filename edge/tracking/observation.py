"""One frame, as the tracker needs it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from edge.light.edges import CELL
from edge.tracking.blobs import Blob, Labels
from edge.tracking.boxes import Rect
from edge.tracking.cells import Cells


@dataclass
class Observation:
    cells: Cells
    labels: Labels
    count: int
    """Of labels, 0 included. Dividing a blob adds some."""
    stir: float
    view_area: float
    turning: bool
    dt: float

    def shown(self, box: Rect) -> float:
        return int(np.count_nonzero(self.cells.valid[box.cells(CELL)])) * CELL**2 / box.area

    def moves(self, parts: Iterable[Blob]) -> bool:
        """While the camera turns, edges shimmer, so only a stride is believed."""
        measures = (part.measures for part in parts)
        return any(one.moving(self.stir) and (one.striding or not self.turning) for one in measures)
