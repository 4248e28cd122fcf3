"""Makes the live pictures: only when one is asked for, and once for all who ask."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import cv2
import numpy as np
from aiohttp import web

from edge.frame import Frame
from edge.outputs.contract import Control, Moment
from edge.outputs.pictures import LAYERS, encode_jpeg, frame_of, make_picture
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings

MAX_VIEWERS = 8
MAX_WIDTH = 960
PATIENCE_S = 5
"""How long the detector may take to answer."""
_MASK_BGR = (255, 70, 235)
Kind = Literal["camera", "annotated", "background", "mask"]


@dataclass
class Shot:
    """One analysed frame, and what has been made of it so far."""

    moment: Moment
    sources: dict[Kind, Frame] = field(default_factory=dict)
    made: dict[Kind, bytes | None] = field(default_factory=dict)


class Studio:
    """`show` and `use` are for the daemon's loop. The rest runs on the server's."""

    def __init__(self, control: Control, loop: asyncio.AbstractEventLoop) -> None:
        self.shot: Shot | None = None
        self.viewers = self.encoded = 0
        self._control, self._loop = control, loop
        self._news = asyncio.Event()

    def show(self, moment: Moment | None) -> None:
        self.shot = moment and Shot(moment)
        if self.viewers:
            self._loop.call_soon_threadsafe(self._announce)

    def use(self, settings: Settings) -> None:
        """What old settings made may show a new privacy area. A frame from a pause stays hidden."""
        moment = self.shot and self.shot.moment
        if moment and moment.settings is not settings and not moment.settings.pictures.paused:
            self.show(moment._replace(settings=settings))

    @contextmanager
    def viewer(self) -> Iterator[None]:
        if self.viewers >= MAX_VIEWERS:
            raise web.HTTPServiceUnavailable(
                text=f"{MAX_VIEWERS} viewers are watching already, which is the limit"
            )
        self.viewers += 1
        try:
            yield
        finally:
            self.viewers -= 1

    async def after(self, seen: Shot | None, timeout_s: float) -> None:
        """For a viewer: wait until there is another shot than this one."""
        if self.shot is seen:
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._news.wait(), timeout_s)
        else:
            await asyncio.sleep(0)  # Frames may come faster than we encode, and others need their turn.

    async def with_layers(self, kinds: Collection[Kind]) -> Shot | None:
        """The latest shot, able to give these kinds of picture."""
        shot = self.shot
        if shot and {"mask", "background"} & set(kinds) - set(shot.sources):
            fetched = asyncio.wrap_future(self._control.call(partial(self._fetch, kinds)))
            return await asyncio.wait_for(fetched, PATIENCE_S)
        return shot

    def picture(self, shot: Shot, kind: Kind) -> bytes | None:
        """JPEG, or PNG for the mask. None while pictures are withheld."""
        if kind not in shot.made:
            frame, report, settings = shot.moment
            source = frame if kind in ("camera", "annotated") else shot.sources[kind]
            layers = LAYERS if kind == "annotated" else ()
            picture = make_picture(source, report, settings, max_width=MAX_WIDTH, layers=layers)
            self.encoded += picture is not None
            if picture is None:
                shot.made[kind] = None
            elif kind == "mask":
                tinted = cv2.merge(
                    [*(np.full(picture.shape[:2], c, np.uint8) for c in _MASK_BGR), picture[..., 0]]
                )
                shot.made[kind] = cv2.imencode(".png", tinted)[1].tobytes()
            else:
                shot.made[kind] = encode_jpeg(picture)
        return shot.made[kind]

    def _fetch(self, kinds: Collection[Kind], pipeline: Pipeline) -> Shot | None:
        """Runs between two frames, so the layers are those of the latest shot."""
        if shot := self.shot:
            if "mask" in kinds and "mask" not in shot.sources:
                shot.sources["mask"] = Frame(pipeline.mask().copy(), None, None, 0)
            if "background" in kinds and "background" not in shot.sources:
                shot.sources["background"] = frame_of(pipeline.background())
        return shot

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
