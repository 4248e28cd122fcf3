"""The daemon's web output. On the loop's thread it only notes things, or passes them to the server's."""

import logging
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from edge.outputs.contract import Control, Moment, Notice, Output, State, Status
from edge.outputs.web.app import create_app
from edge.outputs.web.history import store
from edge.outputs.web.ports import listen
from edge.outputs.web.server import Server
from edge.outputs.web.site import Site
from edge.runtime.worker import Worker
from edge.settings.schema import Settings

if TYPE_CHECKING:
    from edge.outputs.recording.output import Recorder

log = logging.getLogger(__name__)
SPELL_S = 10
"""A reason for raising no alert is listed again only after it has been absent for this long."""
STORE_S = 300
"""The timeline is written only if it has news, and this rarely, to spare the SD card."""


class WebOutput(Output):
    def __init__(self, settings: Settings, recorder: "Recorder | None" = None) -> None:
        self._web, self._recorder = settings.web, recorder
        self._password = settings.web.required_password()
        self._file = settings.state.folder(settings.device) / "timeline.json" if recorder else None
        self._disk = Worker("timeline", backlog=1)
        self._server: Server | None = None
        self._rejected_at: dict[str, float] = {}
        self._stored_version, self._stored_at = 0, time.monotonic()

    @property
    def watching(self) -> bool:
        return bool(self._site.studio.viewers)

    def start(self, control: Control) -> None:
        server = Server(listen(self._web.host, self._web.port))
        self._site = Site(control, server.loop, self._recorder)
        self._later = server.loop.call_soon_threadsafe
        if self._file:
            self._site.history.restore(self._file)
        server.start(create_app(self._site, self._password, server.in_use))
        self._server = server
        log.info("The page is at %s", self._web.link())

    def settings(self, settings: Settings) -> None:
        site = self._site
        site.studio.use(settings)
        site.settings, site.settings_version = settings, uuid.uuid4().hex
        self._remember(partial(site.history.timeline.keep_only, {"all", *settings.zones}))

    def state(self, state: State) -> None:
        self._site.state = state
        if state.camera != "ok":
            self._site.studio.show(None)
        self._remember(partial(self._site.history.timeline.note, state.zones, time.monotonic()))

    def event(self, notice: Notice, moment: Moment | None) -> None:
        self._later(self._site.event_counts.update, [(notice.event.type, notice.event.state)])
        self._remember(partial(self._site.history.events.add, notice, moment))

    def frame(self, moment: Moment) -> None:
        self._site.studio.show(moment)
        for rejection in moment.report.rejections:
            now = time.monotonic()
            if now - self._rejected_at.get(rejection.reason, -SPELL_S) >= SPELL_S:
                self._remember(partial(self._site.history.events.add_rejection, rejection, now, moment))
            self._rejected_at[rejection.reason] = now

    def status(self, status: Status) -> None:
        self._site.status = status

    def tick(self) -> None:
        now = self._site.ticked = time.monotonic()
        self._rejected_at = {reason: at for reason, at in self._rejected_at.items() if now - at < SPELL_S}
        version = self._site.history.version
        if version != self._stored_version and now - self._stored_at > STORE_S:
            self._stored_version, self._stored_at = version, now
            self._later(self._store)

    def stop(self) -> None:
        if self._server:
            self._later(self._store)
            self._server.stop(timeout_s=0.6)
            self._disk.stop(timeout_s=0.4)

    def _remember(self, change: Callable[[], object]) -> None:
        """The history belongs to the server's thread."""

        def apply() -> None:
            change()
            self._site.history.version += 1

        self._later(apply)

    def _store(self) -> None:
        if self._file:
            self._disk.submit(partial(store, self._site.history.record(), self._file))
