"""All that the routes share."""

import asyncio
import time
import uuid
from collections import Counter
from typing import TYPE_CHECKING

from aiohttp import web

from edge.outputs.contract import Control, State, Status
from edge.outputs.web.history import History
from edge.outputs.web.panorama import Stitcher
from edge.outputs.web.sheets import Sheets
from edge.outputs.web.studio import Studio

if TYPE_CHECKING:
    from edge.outputs.recording.output import Recorder

STUCK_S = 10


class Site:
    """The daemon's loop replaces `settings`, `state`, `status` and `ticked`; the rest is the server's."""

    def __init__(
        self, control: Control, loop: asyncio.AbstractEventLoop, recorder: "Recorder | None"
    ) -> None:
        self.control, self.recorder = control, recorder
        self.settings, self.state = control.settings, State()
        self.settings_version = uuid.uuid4().hex
        self.status: Status = {}
        self.ticked = time.monotonic()
        self.event_counts: Counter[tuple[str, str]] = Counter()
        self.history, self.sheets = History(), Sheets()
        self.studio = Studio(control, loop)
        self.stitcher = Stitcher(control, self.sheets)

    @property
    def stuck(self) -> bool:
        """Whether the daemon's loop has stopped, so that the state and the picture are of the past."""
        return self.state.camera == "ok" and time.monotonic() - self.ticked > STUCK_S


SITE = web.AppKey("site", Site)
