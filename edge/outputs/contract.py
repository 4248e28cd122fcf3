"""What the daemon tells the outside, and the form of whatever listens."""

import time
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar

from edge.frame import Frame
from edge.occupancy.events import ANOTHER, STILL_THERE, Event, ZoneState
from edge.pipeline.pipeline import Pipeline, Report
from edge.settings.schema import Settings
from edge.settings.tree import Tree

if TYPE_CHECKING:
    from edge.capture.tap import Tap

T = TypeVar("T")
Status = Mapping[str, Any]
Answer = Future[str]
"""Gives "" or a warning once the request is done, or raises InputError if it changed nothing."""


class Control(Protocol):
    """What an output may ask of the daemon, from any thread."""

    @property
    def settings(self) -> Settings: ...

    def configure(self, patch: Tree, *, privacy: bool = False) -> Answer: ...

    def command(self, name: str, arguments: Tree | None = None) -> Answer: ...

    def call(self, function: Callable[[Pipeline], T]) -> Future[T]: ...


class Moment(NamedTuple):
    """One analysed frame, with all that a picture of it needs."""

    frame: Frame
    report: Report
    settings: Settings


@dataclass(frozen=True)
class State:
    """What holds now. Whatever is not known yet is None, or missing from `zones`."""

    camera: Literal["ok", "lost"] | None = None
    tracking: str | None = None
    tamper: bool | None = None
    dark: bool | None = None
    zones: Mapping[str, ZoneState] = field(default_factory=dict)
    recognition: bool | None = None
    """Whether a model tells animals and vehicles from people."""
    head: str | None = None
    """If a head is driven: ok, jammed or silent."""
    light: int | None = None
    """The picture's brightness, in percent."""


@dataclass(frozen=True)
class Notice:
    """An event with an identity and a time."""

    event: Event
    at: float
    """When its frame arrived, on the monotonic clock."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    echo: bool = False
    """A count that only repeats occupancy. Programs get it, but lists for people leave it out."""
    clip: str | None = None
    """The name of the clip that it is recorded in."""
    clip_url: str | None = None
    """Where the page plays that clip."""

    @property
    def is_alert(self) -> bool:
        event = self.event
        if event.type == "count":
            return event.reason == ANOTHER
        return event.type in ("occupancy", "tamper") and event.state == "on" and event.reason != STILL_THERE

    @property
    def is_sighting(self) -> bool:
        """Of an animal or a vehicle. It gets a picture but no clip, which would push people's clips out."""
        return self.event.type in ("animal", "vehicle") and self.event.state == "on"

    def as_json(self) -> dict[str, Any]:
        # Counted back from now: a board has no clock battery, and may learn the date only after the event.
        when = datetime.fromtimestamp(time.time() - (time.monotonic() - self.at), timezone.utc)
        own = {"id": self.id, "time": when.isoformat(timespec="milliseconds")}
        clip = {"clip": self.clip, "clip_url": self.clip_url}
        return self.event.as_json() | own | {name: value for name, value in clip.items() if value}


class Output:
    """Override what you need. Every method runs on the loop's thread, and every argument is immutable.

    So, apart from `start` and `stop`, a method may only note its argument or hand it to a Worker: never
    encode, and never wait for a disk, a socket or a pipe. An exception is logged, and detection goes on.
    A constructor may raise InputError, and must have no effect: it also serves to check a reload.
    """

    tap: "Tap | None" = None
    """Where the source is to leave its compressed packets. One output may have one."""

    @property
    def watching(self) -> bool:
        """Whether it needs even the frames that the pipeline would pass over. Any thread may ask."""
        return False

    def resume(self, unsent: Any) -> None:
        """Before `start`, take what `unsent` gave in an output of this class that a reload has stopped."""

    def start(self, control: Control) -> None:
        """Called first, and may raise InputError. `control` takes requests from any thread."""

    def settings(self, settings: Settings) -> None:
        """The settings in force: once after `start`, and after each change."""

    def ready(self) -> None:
        """The kernels are loaded. The camera and the broker may still be away."""

    def state(self, state: State) -> None:
        """The state has changed. Comes before the events that changed it."""

    def annotate(self, notice: Notice) -> Notice:
        """Before any output hears of an event, add what the others should tell of it."""
        return notice

    def event(self, notice: Notice, moment: Moment | None) -> None:
        """Something happened. An event about the camera, or for want of one, has no moment."""

    def frame(self, moment: Moment) -> None:
        """Every analysed frame, after its events."""

    def status(self, status: Status) -> None:
        """Frame rate, CPU and the like, every few seconds."""

    def tick(self) -> None:
        """About once a second, with or without a camera, for as long as the loop makes progress."""

    def stop(self) -> None:
        """Finish, within a second. Also called if `start` failed or was never reached."""

    def unsent(self) -> object:
        """After `stop`, whatever must outlast a reload. It should not keep the output itself alive."""
        return None
