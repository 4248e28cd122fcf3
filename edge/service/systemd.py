"""Tells systemd how the daemon is doing: readiness, a status line, the watchdog and the journal."""

import logging
import os
import sys
import time
from collections.abc import Callable
from functools import partial

from edge.outputs.contract import Moment, Notice, Output, State, Status
from edge.outputs.wording import cause, change
from edge.runtime.redact import redact
from edge.runtime.worker import Worker
from edge.settings.schema import Settings

log = logging.getLogger(__name__)
IDENTIFIER = "edgewatch"
COMPILING_S = 900
"""The watchdog's patience while kernels load. After a reload, some may have to be compiled first."""
FEEDS = 6
"""In each of the watchdog's periods. Every message wakes systemd, so not every tick sends one."""
_JOURNALLED = (
    "occupancy",
    "count",
    "crossing",
    "animal",
    "vehicle",
    "tamper",
    "dark",
    "tracking",
    "camera",
    "head",
)
"""Motion and visibility change too often for an SD card."""


def supervised() -> list[Output]:
    try:
        from systemd import daemon, journal
    except ImportError:
        log.warning("systemd will not hear that edgewatch is ready; run `sudo apt install python3-systemd`")
        return []
    outputs: list[Output] = [Supervisor(daemon.notify)]
    if _writes_to_journal():
        root = logging.getLogger()
        if not any(isinstance(handler, journal.JournalHandler) for handler in root.handlers):
            root.handlers = [journal.JournalHandler(SYSLOG_IDENTIFIER=IDENTIFIER)]
        outputs.append(EventJournal(journal.send))
    return outputs


def _writes_to_journal() -> bool:
    stream = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


class Supervisor(Output):
    """The watchdog is fed by the loop's ticks: a hang stops them, and a lost camera or broker does not."""

    def __init__(self, notify: Callable[[str], object]) -> None:
        self._notify = notify
        self._state = State()
        self._load = self._trouble = self._shown = ""
        self._period_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
        self._feed_at = 0.0

    def start(self, control: object) -> None:
        self._notify(f"STATUS=Loading kernels{_patience(COMPILING_S * 1_000_000)}")

    def ready(self) -> None:
        self._shown = self._line()
        self._notify(f"READY=1\nSTATUS={self._shown}{_patience(os.environ.get('WATCHDOG_USEC'))}")

    def state(self, state: State) -> None:
        self._state = state

    def event(self, notice: Notice, moment: Moment | None) -> None:
        if notice.event.type == "camera":
            self._trouble = " ".join(redact(notice.event.reason).split())

    def status(self, status: Status) -> None:
        behind = "" if status["keeping_up"] else ", skipping frames"
        self._load = f"{status['fps']:g} fps, {status['cpu_percent']:.0f}% of a core{behind}"

    def tick(self) -> None:
        shown, self._shown = self._shown, self._line()
        now = time.monotonic()
        if shown != self._shown or (self._period_s and now >= self._feed_at):
            self._feed_at = now + self._period_s / FEEDS
            self._notify("WATCHDOG=1" if shown == self._shown else f"WATCHDOG=1\nSTATUS={self._shown}")

    def _line(self) -> str:
        state = self._state
        if state.camera != "ok":
            return f"No camera: {self._trouble}" if state.camera else "Waiting for the camera"
        occupied = ", ".join(
            f"{name} ({zone.count})" if zone.count > 1 else name
            for name, zone in state.zones.items()
            if zone.occupancy
        )
        parts = [
            f"Occupied: {occupied}" if occupied else "Clear",
            state.tamper and "tampered with",
            state.dark and "dark",
            state.tracking not in (None, "ok") and f"tracking: {state.tracking}",
            state.head not in (None, "ok") and f"head: {state.head}",
            self._load,
        ]
        return "; ".join(part for part in parts if part)


def _patience(microseconds: object) -> str:
    """Nothing for a unit without a watchdog, since this would give it one."""
    return f"\nWATCHDOG_USEC={microseconds}" if "WATCHDOG_USEC" in os.environ else ""


class EventJournal(Output):
    """Events as journal entries, to be found by `journalctl EDGEWATCH_ZONE=sofa` and the like."""

    def __init__(self, send: Callable[..., object]) -> None:
        self._send = partial(send, SYSLOG_IDENTIFIER=IDENTIFIER, PRIORITY="6", CODE_FILE=__file__)
        self._worker = Worker("journal", backlog=1000)
        self._device = ""

    def settings(self, settings: Settings) -> None:
        self._device = settings.device.id

    def event(self, notice: Notice, moment: Moment | None) -> None:
        event = notice.event
        if event.type not in _JOURNALLED or notice.echo:
            return
        where = f" in {event.zone}" if event.zone else f" at {event.line}" if event.line else ""
        message = f"{change(event)}{where}: {redact(cause(event))}"
        fields = {"DEVICE": self._device, "EVENT": event.type, "STATE": event.state, "ZONE": event.zone}
        fields |= {"LINE": event.line, "REASON": redact(event.reason), "ID": notice.id}
        fields["COUNT"] = None if event.count is None else str(event.count)
        named = {f"EDGEWATCH_{name}": value for name, value in fields.items() if value}
        self._worker.submit(partial(self._send, message, **named))

    def stop(self) -> None:
        self._worker.stop(timeout_s=0.1)
