"""The daemon's web output. On the loop's thread it only notes things, or passes them to the server's."""

import logging
import math
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from edge.outputs.contract import Control, Moment, Notice, Output, State, Status
from edge.outputs.web.app import create_app
from edge.outputs.web.events import THUMBNAILS
from edge.outputs.web.journal import Journal
from edge.outputs.web.ports import listen
from edge.outputs.web.server import Server
from edge.outputs.web.site import Site
from edge.outputs.web.thumbnails import Album
from edge.runtime.token_bucket import TokenBucket
from edge.runtime.worker import Worker
from edge.settings.schema import Settings

if TYPE_CHECKING:
    from edge.outputs.recording.output import Recorder

log = logging.getLogger(__name__)
SPELL_S = 10
"""A reason for raising no alert is listed again only after it has been absent for this long."""
STORE_S = 60
"""Alerts and the timeline are stored at once. Lesser news, and that a zone is still on, this often."""


class WebOutput(Output):
    def __init__(self, settings: Settings, recorder: "Recorder | None" = None) -> None:
        self._web, self._recorder = settings.web, recorder
        self._password = settings.web.required_password()
        self._journal = Journal(settings.state.folder(settings.device)) if recorder else None
        self._album = Album(settings.state.folder(settings.device))
        self._disk = Worker("timeline", backlog=1)
        self._server: Server | None = None
        self._rejected_at: dict[str, float] = {}
        self._stored_version, self._stored_at = 0, time.monotonic()
        self._urgent, self._expired_at = False, -math.inf
        # So that a zone that flaps without end cannot wear the SD card out.
        self._writes = TokenBucket(burst=60, per_s=1)

    @property
    def watching(self) -> bool:
        return bool(self._site.studio.viewers)

    def start(self, control: Control) -> None:
        server = Server(listen(self._web.host, self._web.port))
        self._site = Site(control, server.loop, self._recorder)
        self._later = server.loop.call_soon_threadsafe
        if self._journal and (stored := self._journal.read()):
            self._site.history.restore(stored)
            for thumbnail in self._album.read({entry.id: entry.group for entry in reversed(stored.events)}):
                self._site.history.events.thumbnails.add(thumbnail)
        server.start(create_app(self._site, self._password, server.in_use))
        self._server = server
        if link := self._web.link():
            log.info("The page is at %s", link)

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
        if not notice.echo:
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
        if self._journal:
            if now - self._expired_at > STORE_S:
                self._expired_at = now
                self._later(self._expire_thumbnails)
            self._later(self._store_if_due)

    def stop(self) -> None:
        if self._server:
            self._later(partial(self._store, whole=True))
            self._server.stop(timeout_s=0.6)
            self._disk.stop(timeout_s=0.4)

    def _remember(self, change: Callable[[], bool | None]) -> None:
        """The history belongs to the server's thread. A change returns True if it must be stored at once."""

        def apply() -> None:
            if change() and not self._urgent:
                self._urgent = True
                # After whatever else is waiting, so that the events of one frame share a write.
                self._later(self._store_if_due)
            self._site.history.version += 1

        self._later(apply)

    def _expire_thumbnails(self) -> None:
        """No picture stays on the disk for longer than a clip may."""
        history, oldest = self._site.history, time.time() - 86400 * self._site.settings.recording.max_days
        if history.events.thumbnails.forget(one.id for one in history.record().events if one.time < oldest):
            self._remember(lambda: True)

    def _store_if_due(self) -> None:
        if not self._journal:
            return
        now, version = time.monotonic(), self._site.history.version
        occupied = any(zone.available and zone.occupancy for zone in self._site.state.zones.values())
        behind = occupied or version != self._stored_version or self._journal.failing
        if (self._urgent or (behind and now - self._stored_at > STORE_S)) and self._writes.take(now):
            self._urgent, self._stored_version, self._stored_at = False, version, now
            self._store()

    def _store(self, *, whole: bool = False) -> None:
        def write(journal: Journal) -> None:
            journal.write(record, whole=whole)
            # The lesser ones change all day, so they wait for a stop, to spare the SD card.
            self._album.write(thumbnails, list(THUMBNAILS) if whole else ["alerts"])

        if self._journal:
            record, thumbnails = self._site.history.record(), self._site.history.events.thumbnails.all
            self._disk.submit(partial(write, self._journal))
