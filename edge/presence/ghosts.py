"""Finds ghosts: foreground where the reference holds something that has since gone."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from edge.presence import blobs
from edge.presence.cells import TICKS_PER_S, Cells
from edge.presence.track import Track

_QUIET_TICKS = TICKS_PER_S // 2
_LEAST_CELLS = 6


def stands_alone(blob: blobs.Blob, stir: float, tracks: Iterable[Track]) -> bool:
    """A still, ghostly blob, unless it may be an occupant who matches what is behind them."""
    if not blob.evidence.ghostly or blob.evidence.moving(stir):
        return False
    return not any(
        track.counted and track.box.shared(blob.box) and (track.settled or blob.box.area > track.box.area / 2)
        for track in tracks
    )


def dragged(cells: Cells, tracks: list[Track]) -> Iterator[NDArray[np.bool_]]:
    """The cells of each ghost that is still joined to one of these tracks.

    It lies still while they step out of it, so it can be found among the quiet cells alone.
    """
    quiet = blobs.find(cells, _LEAST_CELLS, _QUIET_TICKS)
    for blob in quiet.blobs:
        if blob.evidence.surely_ghost and any(
            track.box.shared(blob.box) >= blob.box.area for track in tracks
        ):
            yield quiet.labels == blob.label
