"""The panorama: stitched on request, off both loops, and shared until it is stale."""

import asyncio
import time
from dataclasses import dataclass

from edge.outputs.contract import Control, Moment
from edge.outputs.pictures import encode_jpeg, frame_of, is_withheld
from edge.outputs.pictures.convert import to_bgr
from edge.outputs.web.sheets import Sheets
from edge.outputs.web.studio import PATIENCE_S
from edge.pantilt.panorama import Panorama

LONGEST_SIDE = 1600
FRESH_S = 2
BUSY_SHARE = 0.1
"""A slow board stitches less often, so that it spends no more of its time on this."""


@dataclass(frozen=True)
class Stitched:
    geometry: Panorama
    sheet: str
    jpeg: bytes
    made_for: object
    stale_at: float


class Stitcher:
    def __init__(self, control: Control, sheets: Sheets) -> None:
        self._control, self._sheets = control, sheets
        self._latest: Stitched | None = None
        self._lock = asyncio.Lock()

    async def stitched(self, moment: Moment) -> Stitched | None:
        """None while pictures are withheld, or if the privacy areas changed in the meantime."""
        privacy, view = moment.settings.privacy, moment.report.view
        if is_withheld(moment.report, moment.settings):
            return None
        async with self._lock:
            latest, wanted = self._latest, (privacy, view.geometry)
            if not latest or latest.made_for != wanted or time.monotonic() > latest.stale_at:
                taken = asyncio.wrap_future(self._control.call(lambda pipeline: pipeline.panorama()))
                panorama = await asyncio.wait_for(taken, PATIENCE_S)
                jpeg, cpu_s = await asyncio.to_thread(_decode, panorama)
                name = self._sheets.name(panorama)
                stale_at = time.monotonic() + max(FRESH_S, cpu_s / BUSY_SHARE)
                self._latest = Stitched(panorama, name, jpeg, wanted, stale_at)
        now = self._control.settings
        return self._latest if now.privacy == privacy and not now.pictures.paused else None


def _decode(panorama: Panorama) -> tuple[bytes, float]:
    began = time.thread_time()
    # Its own `picture` blacks the privacy areas out of each view before it blends them.
    jpeg = encode_jpeg(to_bgr(frame_of(panorama.picture(LONGEST_SIDE))), quality=85)
    return jpeg, time.thread_time() - began
